# From the repository's root: docker build --file deploy/Dockerfile --tag outboxd .
# The same Debian release as below, so that the binary finds the C library that it was linked against.
FROM rust:1.95-trixie AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    cargo build --profile dist --locked --bin outboxd && cp target/dist/outboxd /outboxd

# The C library, certificate authorities and nothing else: no shell, and no PostgreSQL.
FROM gcr.io/distroless/cc-debian13:nonroot
COPY --from=build /outboxd /usr/local/bin/outboxd
USER 65532:65532
ENV OUTBOXD_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/outboxd"]
CMD ["serve"]
