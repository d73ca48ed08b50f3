helve: 1
description: Read the details of an Internet Archive item, with the links to its files
examples:
  - get the PDF link of a scanned book on archive.org
  - which formats can I download this recording in
  - who made this archived film
category: reference
domain: archive.org
operation_effect: read
args:
  id: { type: str, required: true, positional: true, pattern: "^[A-Za-z0-9@_][A-Za-z0-9._-]{0,199}$", description: "The identifier, which follows `/details/` in its URL" }
  limit: { type: int, default: 50, minimum: 1, maximum: 5000, description: The most files }
columns: [id, title, authors, date, type, files_count, description]
pipeline:
  - fetch:
      url: https://archive.org/metadata/${{ args.id }}
    retry: 2
  - assert: { condition: "!data.error", code: api_error, message: "The Internet Archive refused the request: ${{ data.error }}" }
  # An unknown item is answered with 200 and nothing in it, and a withdrawn one with `is_dark`.
  - assert:
      condition: Object.keys(data).length > 0 && !data.is_dark
      code: not_found
      message: The Internet Archive has no public item ${{ args.id }}
  - map:
      id: ${{ item.metadata.identifier }}
      title: ${{ item.metadata?.title | first }}
      authors: ${{ [].concat(item.metadata?.creator ?? []).join('; ') || null }}
      date: ${{ item.metadata?.date | first }}
      type: ${{ item.metadata.mediatype }}
      license: ${{ item.metadata?.licenseurl }}
      # `strip_html` alone would take an escaped `<` for the start of a tag.
      description: ${{ [].concat(item.metadata?.description ?? []).join(' ') | replace('</?(?:jats:)?(?:p|br|li|div|title|h\d)\b[^>]*>', ' ') | replace('</?[a-zA-Z][^>]*>') | replace('&lt;|<', '[lt]') | strip_html | replace('\[lt\]', '<') | default(null) }}
      files_count: ${{ item.files_count }}
      files: |-
        ${{ (item.files ?? []).slice(0, args.limit).map(file => ({
          name: file.name, format: file.format, size: file.size ? Number(file.size) : null,
          url: file.name && `https://archive.org/download/${args.id}/${file.name.split('/').map(encodeURIComponent).join('/')}`,
        })) }}
      url: https://archive.org/details/${{ args.id }}
expect:
  min_rows: 1
  required: [id, type]
