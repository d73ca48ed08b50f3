helve: 1
operation_effect: read
auth: { env: TOKEN_ME }
pipeline:
  - fetch: { url: "http://127.0.0.1:@PORT@/me" }
