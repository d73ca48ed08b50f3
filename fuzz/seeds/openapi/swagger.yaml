swagger: "2.0"
host: a.test
basePath: /v1
paths:
  /items:
    get: &list
      parameters:
        - { name: tags, in: query, type: array, items: { type: string }, collectionFormat: pipes }
    head: *list
    post:
      parameters:
        - { name: title, in: formData, type: string, required: true }
        - { name: photo, in: formData, type: file }
    put:
      parameters:
        - { name: item, in: body, schema: { $ref: "#/definitions/Item" } }
definitions:
  Item: { type: object, properties: { id: { type: integer, readOnly: true }, body: {} } }
