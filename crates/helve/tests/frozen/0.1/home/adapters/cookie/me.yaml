helve: 1
operation_effect: read
strategy: cookie
pipeline:
  - fetch: { url: "http://127.0.0.1:@PORT@/me" }
