helve: 1
operation_effect: send_message
description: Write to the shop
pipeline:
  - fetch: { url: "http://127.0.0.1:@PORT@/cancel", method: POST }
