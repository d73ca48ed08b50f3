helve: 1
description: List the facts that Wikidata holds about an item, with readable labels
examples:
  - get structured data about a country, company or species
  - what is the population of this Q id
  - show the statements of a knowledge graph entity
category: reference
domain: www.wikidata.org
operation_effect: read
args:
  id: { type: str, required: true, positional: true, pattern: "^[QP][1-9][0-9]*$", description: "Such as Q2, which `wikidata search` finds" }
  property: { type: str, pattern: "^P[1-9][0-9]*$", description: "Only this property, such as P1082. External identifiers are left out unless named here" }
  limit: { type: int, default: 100, minimum: 1, maximum: 500, description: The most statements }
  lang: { type: str, default: en, pattern: "^[a-z]{2,3}(-[a-z]{1,9}){0,2}$", description: "The language of labels, such as en or de" }
columns: [property_id, property, value, unit, value_id]
pipeline:
  - fetch:
      url: https://www.wikidata.org/w/api.php
      params: { action: wbgetentities, ids: "${{ args.id }}", props: claims, format: json }
    retry: 2
  # MediaWiki reports an error with status 200.
  - assert:
      condition: data.error?.code !== 'no-such-entity' && !Object.values(data.entities ?? {}).some(entity => 'missing' in entity)
      code: not_found
      message: Wikidata has no entity ${{ args.id }}
  - assert: { condition: "!data.error", code: api_error, message: "Wikidata refused the request: ${{ data.error.info }}" }
  # Only the best rank of each property, so that a past population is not read as the present one.
  - set:
      snaks: |-
        ${{ Object.values(Object.values(data.entities)[0].claims)
          .flatMap(all => ['preferred', 'normal'].map(rank => all.filter(claim => claim.rank === rank)).find(best => best.length) ?? [])
          .map(claim => claim.mainsnak)
          .filter(snak => args.property ? snak.property === args.property : snak.datatype !== 'external-id')
          .slice(0, args.limit)
          .map(snak => ({
            property: snak.property, kind: snak.datavalue?.type ?? snak.snaktype, value: snak.datavalue?.value,
            unit: snak.datavalue?.value.unit?.match(/Q\d+$/)?.[0],
          })) }}
  # One request takes at most 50 ids.
  - map:
      batches: |-
        ${{ [...new Set(vars.snaks.flatMap(snak => [snak.property, snak.value?.id, snak.unit]))]
          .filter(id => /^[QP]\d+$/.test(id))
          .flatMap((_, at, ids) => at % 50 ? [] : ids.slice(at, at + 50).join('|')) }}
  - select: 0.batches
  - fetch:
      url: https://www.wikidata.org/w/api.php
      params: { action: wbgetentities, ids: "${{ item }}", props: labels, languages: "${{ args.lang }}", languagefallback: 1, format: json }
      concurrency: 1
    retry: 2
  - assert:
      condition: data.every(reply => !reply.error)
      code: api_error
      message: "Wikidata gave no labels: ${{ data.find(reply => reply.error)?.error.info }}"
  - set:
      labels: ${{ Object.fromEntries(data.flatMap(reply => Object.entries(reply.entities)).map(([id, entity]) => [id, entity.labels?.[args.lang]?.value])) }}
  - if: data.length > 0
    then:
      - limit: 1
      - map:
          snaks: ${{ vars.snaks }}
      - select: 0.snaks
  - map:
      property_id: ${{ item.property }}
      property: ${{ vars.labels[item.property] }}
      value: |-
        ${{ (({ kind, value }) => {
          switch (kind) {
            case 'wikibase-entityid': return vars.labels[value.id] ?? value.id;
            case 'quantity': return value.amount?.replace(/^\+/, '');
            case 'monolingualtext': return value.text;
            case 'globecoordinate': return value.latitude + ', ' + value.longitude;
            case 'time': return value.time?.replace(/^\+|T.*/g, '').replace(value.precision < 10 ? /(-\d\d){2}$/ : value.precision < 11 ? /-\d\d$/ : '', '');
            case 'somevalue': return '[unknown]';
            case 'novalue': return '[none]';
            default: return value;
          }
        })(item) ?? (Object.values(item.value ?? {}).includes(null) ? '[unknown]' : null) }}
      unit: ${{ vars.labels[item.unit] ?? item.unit }}
      value_id: ${{ item.value?.id }}
expect:
  required: [property_id, value]
