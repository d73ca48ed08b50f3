helve: 1
operation_effect: read
description: Enumerate thirty rows
columns: [n]
pipeline:
  - fetch: { url: "http://127.0.0.1:@PORT@/many" }
