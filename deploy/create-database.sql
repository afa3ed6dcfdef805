-- For psql, as a superuser: a database, and a role that owns it and has no other rights.
\set ON_ERROR_STOP on
\getenv password OUTBOXD_DATABASE_PASSWORD
CREATE ROLE outboxd LOGIN PASSWORD :'password';
CREATE DATABASE outboxd OWNER outboxd ENCODING 'UTF8' TEMPLATE template0;
