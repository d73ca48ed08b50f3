helve: 1
description: Search Zenodo for datasets, software and publications
examples:
  - find the data that goes with a paper
  - look for an archived release of research code
  - open datasets about a topic
category: papers
domain: zenodo.org
auth: { env: ZENODO_TOKEN, optional: true }
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, maxLength: 1000, description: "Words, or an Elasticsearch query string, in which a DOI needs double quotes" }
  limit: { type: int, default: 10, minimum: 1, maximum: 500, description: The most records }
  type: { type: str, choices: [dataset, software, publication, presentation, poster, image, video, lesson, other], description: Only this kind of record }
  sort: { type: str, default: relevance, choices: [relevance, date], description: Best match or newest first }
columns: [id, title, authors, published, type, doi]
pipeline:
  - fetch:
      url: https://zenodo.org/api/records
      params:
        q: "${{ args.type ? `(${args.query}) AND resource_type.type:${args.type}` : args.query }}"
        sort: "${{ args.sort === 'date' ? 'mostrecent' : 'bestmatch' }}"
        # The most that Zenodo allows without a token.
        size: 25
      paginate: { by: page, size: 25, rows: hits.hits }
    retry: 2
  - map:
      id: ${{ item.id }}
      title: ${{ item.metadata.title }}
      authors: ${{ item.metadata.creators?.slice(0, 10).map(creator => creator.name).join('; ') }}
      published: ${{ item.metadata.publication_date }}
      type: ${{ item.metadata.resource_type.type }}
      doi: ${{ item?.doi }}
      downloads: ${{ item.stats.downloads }}
      url: https://zenodo.org/records/${{ item.id }}
expect:
  required: [id, title, published]
