helve: 1
operation_effect: read
description: List the handles
args:
  wood: { type: str, default: any }
pipeline:
  - fetch: { url: "http://127.0.0.1:@PORT@/items?wood=${{ args.wood }}" }
  - select: results  # the shop's own order
  - map:
      title: ${{ item.title }}
      price: ${{ item.price }}
      maker: ${{ item?.maker }}
