CREATE SCHEMA outbox_shop;

CREATE TABLE outbox_shop.products (
    id         int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sku        text NOT NULL,
    -- The SKU in lower case: what a product is looked up by.
    folded_sku text COLLATE "C" NOT NULL UNIQUE,
    name       text NOT NULL,
    price      bigint NOT NULL,
    currency   text NOT NULL,
    on_hand    bigint NOT NULL DEFAULT 0,
    reserved   bigint NOT NULL DEFAULT 0,
    CONSTRAINT no_oversell CHECK (0 <= reserved AND reserved <= on_hand)
) WITH (fillfactor = 50);

-- Every change of stock. A product's `on_hand` and `reserved` are the sums of its rows.
CREATE TABLE outbox_shop.ledger (
    id             bigint GENERATED ALWAYS AS IDENTITY,
    created_at     timestamptz NOT NULL DEFAULT now(),
    on_hand_delta  bigint NOT NULL,
    reserved_delta bigint NOT NULL,
    product        int NOT NULL,
    order_id       uuid,
    reason         text NOT NULL,
    PRIMARY KEY (product, id)
);

CREATE TYPE outbox_shop.order_status AS ENUM ('reserved', 'confirmed', 'fulfilled', 'cancelled');

CREATE TABLE outbox_shop.orders (
    -- A UUIDv7 of `created_at`, so that this index also finds orders by time.
    id           uuid PRIMARY KEY,
    created_at   timestamptz NOT NULL,
    expires_at   timestamptz,
    status       outbox_shop.order_status NOT NULL,
    folded_email text COLLATE "C" NOT NULL,
    token_hash   bytea NOT NULL,
    -- The order as the API shows it. The columns above are the parts that are searched.
    document     json NOT NULL
);
CREATE INDEX orders_by_status ON outbox_shop.orders (status, id);
CREATE INDEX orders_by_email ON outbox_shop.orders (folded_email, id);
CREATE INDEX orders_expiring ON outbox_shop.orders (expires_at) WHERE expires_at IS NOT NULL;
