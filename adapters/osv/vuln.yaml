helve: 1
description: Read one OSV security advisory by its GHSA, CVE, RUSTSEC, PYSEC or GO id
examples:
  - which packages and versions does this advisory affect
  - explain the vulnerability that my audit reported
  - where is the patch for this GHSA
category: dev
domain: api.osv.dev
operation_effect: read
args:
  id: { type: str, required: true, positional: true, pattern: "^[A-Za-z][A-Za-z0-9:._-]{2,99}$", description: "Such as GHSA-jfh8-c2jp-5v3q, in which case matters" }
columns: [id, aliases, severity, summary, affected, details]
pipeline:
  - fetch:
      url: https://api.osv.dev/v1/vulns/${{ args.id }}
    retry: 2
  - map:
      id: ${{ item.id }}
      aliases: ${{ item.aliases ?? [] }}
      severity: ${{ item.database_specific?.severity }}
      vector: ${{ item.severity?.[0].score }}
      summary: ${{ item?.summary }}
      affected: |-
        ${{ (item.affected ?? []).map(({ package: p, ranges, versions }) => ({
          ecosystem: p?.ecosystem ?? null,
          package: p?.name ?? ranges?.[0]?.repo ?? null,
          versions: ranges?.length
            ? ranges.map(range => range.events.map(event => Object.entries(event)[0].join(' ')).join(', ')).join('; ')
            : (versions ?? []).join(', '),
        })) }}
      details: ${{ item?.details }}
      references: ${{ (item.references ?? []).map(reference => reference.url) }}
      published: ${{ item?.published }}
      updated: ${{ item.modified }}
      withdrawn: ${{ item?.withdrawn }}
      url: https://osv.dev/vulnerability/${{ item.id }}
expect:
  min_rows: 1
  required: [id, updated]
