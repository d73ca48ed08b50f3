helve: 1
description: Read one Zenodo record, with its licence and the links to its files
examples:
  - which files are in this Zenodo deposit
  - get the download URL of a research dataset
  - how big is this dataset and may I reuse it
category: papers
domain: zenodo.org
auth: { env: ZENODO_TOKEN, optional: true }
operation_effect: read
args:
  id: { type: str, required: true, positional: true, pattern: '^(10\.5281/zenodo\.)?[0-9]{1,12}$', description: "The record's number, or its 10.5281/zenodo DOI" }
columns: [id, title, authors, published, license, files, description]
pipeline:
  - fetch:
      url: https://zenodo.org/api/records/${{ args.id | replace('^.*\.') }}
    retry: 2
  - map:
      id: ${{ item.id }}
      title: ${{ item.metadata.title }}
      authors: ${{ item.metadata.creators?.map(creator => creator.name).join('; ') }}
      published: ${{ item.metadata.publication_date }}
      type: ${{ item.metadata.resource_type.type }}
      doi: ${{ item?.doi }}
      downloads: ${{ item.stats.downloads }}
      url: https://zenodo.org/records/${{ item.id }}
      version: ${{ item.metadata?.version }}
      access: ${{ item.metadata.access_right }}
      license: ${{ item.metadata.license?.id }}
      files: "${{ (item.files ?? []).map(file => ({ name: file.key, size: file.size, checksum: file.checksum, url: file.links?.self })) }}"
      # `strip_html` alone would take an escaped `<` for the start of a tag.
      description: ${{ item.metadata.description | replace('</?(?:jats:)?(?:p|br|li|div|title|h\d)\b[^>]*>', ' ') | replace('</?[a-zA-Z][^>]*>') | replace('&lt;|<', '[lt]') | strip_html | replace('\[lt\]', '<') | default(null) }}
expect:
  min_rows: 1
  required: [id, title, published]
