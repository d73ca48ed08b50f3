helve: 1
description: List the releases of a product with their end-of-life dates, from endoflife.date
examples:
  - is this version of Python still supported
  - what is the current Node.js LTS
  - when does Ubuntu stop getting security updates
category: dev
domain: endoflife.date
operation_effect: read
args:
  product: { type: str, required: true, positional: true, pattern: "^[A-Za-z0-9][A-Za-z0-9._+-]{0,99}$", description: "Such as python, nodejs or ubuntu; `endoflife products` finds others" }
  limit: { type: int, default: 20, minimum: 1, maximum: 1000, description: The most releases }
  maintained: { type: bool, default: false, description: Only releases that still have some support }
columns: [release, latest, released, lts, end_of_life, is_eol]
pipeline:
  - fetch:
      url: https://endoflife.date/api/v1/products/${{ args.product | lowercase }}
    retry: 2
  - select: result.releases
  - filter: "!args.maintained || item.isMaintained"
  - limit: ${{ args.limit }}
  - map:
      release: ${{ item.name }}
      codename: ${{ item.codename }}
      released: ${{ item.releaseDate }}
      latest: ${{ item.latest.name }}
      latest_released: ${{ item.latest.date }}
      lts: ${{ item.isLts }}
      end_of_active_support: ${{ item?.eoasFrom }}
      end_of_life: ${{ item.eolFrom }}
      end_of_extended_support: ${{ item?.eoesFrom }}
      is_eol: ${{ item.isEol }}
expect:
  required: [release, released, is_eol]
