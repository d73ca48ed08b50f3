helve: 1
operation_effect: read
description: Read the shop window
pipeline:
  - fetch_text: { url: "http://127.0.0.1:${{ env.SHOP_PORT }}/page" }
  - extract: { from: li.item, fields: { title: { selector: .title } } }
