helve: 1
description: Find Wikidata items or properties by name
examples:
  - what is the Q number of this thing
  - which property id means date of birth
  - link a name to a knowledge graph entity
category: reference
domain: www.wikidata.org
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, maxLength: 1000, description: "A label or alias, or the start of one" }
  limit: { type: int, default: 10, minimum: 1, maximum: 50, description: The most entities }
  type: { type: str, default: item, choices: [item, property], description: The kind of entity }
  lang: { type: str, default: en, pattern: "^[a-z]{2,3}(-[a-z]{1,9}){0,2}$", description: "The language of labels, such as en or de" }
columns: [id, label, description]
pipeline:
  - fetch:
      url: https://www.wikidata.org/w/api.php
      params:
        action: wbsearchentities
        search: ${{ args.query }}
        type: ${{ args.type }}
        language: ${{ args.lang }}
        uselang: ${{ args.lang }}
        limit: ${{ args.limit }}
        format: json
    retry: 2
  # MediaWiki reports an error with status 200.
  - assert: { condition: "!data.error", code: api_error, message: "Wikidata refused the request: ${{ data.error.info }}" }
  - select: search
  - limit: ${{ args.limit }}
  - map:
      id: ${{ item.id }}
      label: ${{ item.display.label?.value }}
      description: ${{ item.display.description?.value }}
      url: https://www.wikidata.org/wiki/${{ item.title }}
expect:
  required: [id]
  check: data.length === 0 || data.some(row => row.label)
  message: no entity has a label; the response has probably changed shape
