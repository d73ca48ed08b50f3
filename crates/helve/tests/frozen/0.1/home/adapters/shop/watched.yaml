helve: 1
operation_effect: read
description: Watch the stock
pipeline:
  - fetch: { url: "http://127.0.0.1:${{ env.SHOP_PORT }}/items" }
  - select: results  # the shop's own order
  - map:
      title: ${{ item.title }}
      price: ${{ item.price }}
      maker: ${{ item?.maker }}
