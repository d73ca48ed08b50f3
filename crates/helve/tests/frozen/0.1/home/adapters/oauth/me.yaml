helve: 1
operation_effect: read
auth:
  env: OAUTH_ME
  oauth: { device_url: "http://127.0.0.1:@PORT@/device", token_url: "http://127.0.0.1:@PORT@/token", client_id: fake-client }
pipeline:
  - fetch: { url: "http://127.0.0.1:@PORT@/me" }
