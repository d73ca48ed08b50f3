helve: 1
description: Search Open Library for books by title, author or subject
examples:
  - which books has this author written
  - when was this novel first published
  - find a textbook on a subject
category: reference
domain: openlibrary.org
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, maxLength: 1000, description: "Words, or Open Library's syntax, such as `title:dune` or `subject:botany`" }
  limit: { type: int, default: 10, minimum: 1, maximum: 1000, description: The most books }
  sort: { type: str, default: relevance, choices: [relevance, new, old, rating, editions], description: "Best match, newest, oldest, best rated or most editions first" }
columns: [id, title, authors, year, editions]
pipeline:
  - fetch:
      url: https://openlibrary.org/search.json
      params:
        q: ${{ args.query }}
        sort: "${{ args.sort === 'relevance' ? null : args.sort }}"
        fields: key,title,author_name,first_publish_year,edition_count,ebook_access
        limit: 50
      paginate: { by: page, size: 50, rows: docs }
    retry: 2
  - map:
      id: ${{ item.key?.split('/').pop() }}
      title: ${{ item.title }}
      authors: ${{ item.author_name?.join(', ') }}
      year: ${{ item?.first_publish_year }}
      editions: ${{ item.edition_count }}
      ebook: ${{ item?.ebook_access }}
      url: https://openlibrary.org${{ item.key }}
expect:
  required: [id, title]
