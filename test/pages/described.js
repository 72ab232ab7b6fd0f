const { Ajv2020 } = require('ajv/dist/2020');
const addFormats = require('ajv-formats');

/** Clients must allow new fields, but a test must notice one that is not described. */
const closed = (_key, value) =>
  value?.type === 'object' && value.properties ? { ...value, additionalProperties: false } : value;

function operationsOf(document) {
  return Object.entries(document.paths).flatMap(([pattern, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, method, pattern })),
  );
}

/** Holds real exchanges to an OpenAPI document. */
class Described {
  constructor(document) {
    this.document = JSON.parse(JSON.stringify(document), closed);
    this.operations = operationsOf(this.document);
    this.ajv = addFormats(new Ajv2020({ strict: false, allErrors: true }));
    /** The successes that no answer has shown yet. */
    this.unseen = new Set(
      this.operations.flatMap(({ operationId, responses }) =>
        Object.keys(responses).flatMap((status) =>
          status < 300 ? `${operationId} ${status}` : [],
        ),
      ),
    );
  }

  /** What is wrong with a value, or null. */
  faultsOf(schema, value) {
    const pointers = (_key, part) =>
      part?.$ref ? this.document.components.schemas[part.$ref.split('/').at(-1)] : part;
    const validate = this.ajv.compile(JSON.parse(JSON.stringify(schema, pointers)));
    return validate(value) ? null : { errors: validate.errors, value };
  }

  /** Sends a supertest request, and resolves to the body of its answer. */
  async check(request, status) {
    const { type, body } = await request.expect(status);
    const { pathname, searchParams } = new URL(request.url);
    const operation = this.operations.find(
      ({ method, pattern }) =>
        method === request.method.toLowerCase() &&
        new RegExp(`^${pattern.replace(/\{\w+\}/g, '[^/]+')}$`).test(pathname),
    );
    const { operationId, parameters, responses, security } = operation;
    expect(responses).toHaveProperty([status, 'content', type]);
    const { description, content } = responses[status];
    if (type.endsWith('json')) expect(this.faultsOf(content[type].schema, body)).toBeNull();
    if (status >= 400) {
      expect(description).toContain(body.responseCode);
    } else {
      const names = parameters.map(({ name }) => name);
      expect(names).toEqual(expect.arrayContaining([...searchParams.keys()]));
      expect(security.length > 0).toBe(Boolean(request.get('Authorization')));
    }
    this.unseen.delete(`${operationId} ${status}`);
    return body;
  }
}

module.exports = { Described, operationsOf };
