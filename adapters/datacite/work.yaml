helve: 1
description: Look up the DOI of a dataset or software release in DataCite
examples:
  - what licence does this dataset have
  - resolve a DOI that Crossref does not know
  - who made this research data and where is it kept
category: papers
domain: api.datacite.org
operation_effect: read
args:
  doi:
    type: str
    required: true
    positional: true
    maxLength: 300
    pattern: ^(https?://(dx\.)?doi\.org/|doi:|DOI:)?10\.[0-9.]+/\S+$
    description: A DOI such as 10.5061/dryad.8515, or its doi.org link
columns: [doi, title, authors, year, type, license, url, description]
pipeline:
  - fetch:
      url: https://api.datacite.org/dois/${{ args.doi | replace('^.*?(?=10\.)') | urlencode }}
    retry: 2
  - select: data
  - map:
      doi: ${{ item.attributes.doi }}
      title: ${{ item.attributes.titles[0].title }}
      authors: ${{ item.attributes.creators?.map(creator => creator.name).join('; ') }}
      year: ${{ Number(item.attributes.publicationYear) || null }}
      type: ${{ item.attributes.types?.resourceTypeGeneral }}
      publisher: ${{ item.attributes.publisher }}
      citations: ${{ item.attributes.citationCount }}
      url: ${{ item.attributes.url }}
      version: ${{ item.attributes.version }}
      license: ${{ item.attributes.rightsList?.map(entry => entry.rights ?? entry.rightsUri).join('; ') || null }}
      description: ${{ item.attributes.descriptions[0]?.description }}
expect:
  min_rows: 1
  required: [doi, url]
