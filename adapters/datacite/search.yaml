helve: 1
description: Search DataCite for research datasets, software and other works with a DOI
examples:
  - find a dataset across Dryad, Figshare and other repositories
  - is there published data on this subject
  - look for citable research code
category: papers
domain: api.datacite.org
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, maxLength: 1000, description: "Words, or an OpenSearch query string, such as `titles.title:glacier AND publicationYear:2024`" }
  limit: { type: int, default: 10, minimum: 1, maximum: 1000, description: The most works }
  type: { type: str, pattern: "^[a-z-]{1,40}$", description: "Only this resource type, such as dataset, software or preprint" }
columns: [doi, title, authors, year, type, publisher]
pipeline:
  - fetch:
      url: https://api.datacite.org/dois
      params:
        query: ${{ args.query }}
        resource-type-id: ${{ args.type }}
        sort: relevance
        disable-facets: true
        page[size]: 25
      paginate: { by: page, param: "page[number]", size: 25, rows: data }
    retry: 2
  - map:
      doi: ${{ item.attributes.doi }}
      title: ${{ item.attributes.titles[0].title }}
      authors: ${{ item.attributes.creators?.slice(0, 10).map(creator => creator.name).join('; ') }}
      year: ${{ Number(item.attributes.publicationYear) || null }}
      type: ${{ item.attributes.types?.resourceTypeGeneral }}
      publisher: ${{ item.attributes.publisher }}
      citations: ${{ item.attributes.citationCount }}
      url: ${{ item.attributes.url }}
expect:
  required: [doi, url]
