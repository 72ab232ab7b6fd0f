// Turns operations, described with zod schemas, into an OpenAPI 3.1 document.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { type RefusalKind, REFUSALS } from '../model/refusal';
import { problem } from './answers';
import { PARAMETERS } from './parameters';

/** A schema for JSON, or the media type of anything else. */
type Content = z.ZodType | string;

export interface Operation {
  id: string;
  route: `${'GET' | 'POST' | 'PATCH'} /${string}`;
  summary: string;
  description?: string;
  /** The schemas that validate the request. */
  query?: z.ZodObject;
  headers?: z.ZodObject;
  body?: [schema: z.ZodType, example: object];
  answers: Record<number, [description: string, content?: Content]>;
  /** Beside those of its section. */
  refusals?: RefusalKind[];
  /** Instead of those of its section. */
  keys?: string[];
}

export interface Section {
  name: string;
  description: string;
  /** Any one of them will do. */
  keys: string[];
  refusals: RefusalKind[];
  operations: Operation[];
  /** What the gateway sends. Only their method is taken from `route`. */
  webhooks?: Operation[];
  /** By the names that a generated client will use. */
  schemas?: Record<string, z.ZodType>;
}

interface Api {
  title: string;
  description: string;
  /** Each kind of bearer key, and where it comes from. */
  keys: Record<string, string>;
  sections: Section[];
}

const manifest = readFileSync(path.join(__dirname, '..', '..', 'package.json'), 'utf8');
const { version } = JSON.parse(manifest) as { version: string };

type JsonSchema = z.core.JSONSchema.BaseSchema;

const CONVERSION = {
  // As a request is sent, before defaults. It also leaves answers open to new fields.
  io: 'input',
  override({ jsonSchema }: { jsonSchema: JsonSchema }) {
    if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    // Without it, generators make amounts 32 bits wide.
    const isWide = jsonSchema.type === 'integer' && (jsonSchema.maximum ?? Infinity) >= 2 ** 31;
    if (isWide) jsonSchema.format = 'int64';
  },
} as const;

const pointerTo = (name: string) => `#/components/schemas/${name}`;
const embeddable = ({ $schema, $id, ...schema }: JsonSchema) => schema;
const inline = (schema: z.ZodType) => embeddable(z.toJSONSchema(schema, CONVERSION));

const mapValues = <From, To>(record: Record<string, From>, convert: (value: From) => To) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, convert(value)]));

export function documentOf({ title, description, keys, sections }: Api) {
  const names = z.registry<{ id: string }>().add(problem, { id: 'Problem' });
  for (const [id, schema] of sections.flatMap(({ schemas = {} }) => Object.entries(schemas))) {
    if (!names.has(schema)) names.add(schema, { id });
  }
  const schemaOf = (schema: z.ZodType) =>
    names.has(schema) ? { $ref: pointerTo(names.get(schema)!.id) } : inline(schema);

  const paths: Record<string, object> = {};
  const webhooks: Record<string, object> = {};
  for (const section of sections) {
    for (const operation of section.operations) {
      const [method, pattern] = operation.route.split(' ') as [string, string];
      const described = describe(operation, section, schemaOf);
      paths[pattern] = { ...paths[pattern], [method.toLowerCase()]: described };
    }
    for (const operation of section.webhooks ?? []) {
      webhooks[operation.id] = {
        post: describe(operation, { ...section, refusals: [] }, schemaOf),
      };
    }
  }

  const { schemas } = z.toJSONSchema(names, { ...CONVERSION, uri: pointerTo });
  return {
    openapi: '3.1.0',
    info: { title, version, description },
    servers: [{ url: '/', description: 'This gateway' }],
    tags: sections.map(({ name, description }) => ({ name, description })),
    paths,
    webhooks,
    components: {
      schemas: mapValues(schemas, embeddable),
      securitySchemes: mapValues(keys, (description) => {
        return { type: 'http', scheme: 'bearer', description };
      }),
    },
  };
}

function describe(operation: Operation, section: Section, schemaOf: (of: z.ZodType) => object) {
  const { id, route, summary, description, query, headers, body, answers } = operation;
  const contentOf = (content: Content, example?: object) =>
    typeof content === 'string'
      ? { [content]: { schema: { type: 'string', contentMediaType: content } } }
      : { 'application/json': { schema: schemaOf(content), example } };
  const refusals = [...section.refusals, ...(operation.refusals ?? [])];
  if (body && refusals.length > 0) refusals.push('tooLarge');

  return {
    operationId: id,
    tags: [section.name],
    summary,
    description,
    security: (operation.keys ?? section.keys).map((key) => ({ [key]: [] })),
    parameters: [
      ...pathParameters(route),
      ...parametersIn('query', query),
      ...parametersIn('header', headers),
    ],
    requestBody: body && { required: true, content: contentOf(...body) },
    responses: {
      ...mapValues(answers, ([description, content]) => {
        return { description, content: content && contentOf(content) };
      }),
      ...problemsOf(refusals),
    },
  };
}

function pathParameters(route: string) {
  const names = [...route.matchAll(/\{(\w+)\}/g)].map(([, name]) => name!);
  const shape = Object.fromEntries(names.map((name) => [name, PARAMETERS[name]!.schema!]));
  return parametersIn('path', z.object(shape));
}

function parametersIn(place: string, object?: z.ZodObject) {
  const { properties = {}, required = [] } = object ? inline(object) : {};
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: place,
    required: required.includes(name),
    description: (schema as JsonSchema).description ?? PARAMETERS[name]?.description,
    schema,
    // A page that tries a request fills examples in, and a filter must not be set unasked.
    example: place === 'path' ? PARAMETERS[name]?.example : undefined,
  }));
}

function problemsOf(kinds: RefusalKind[]) {
  const responses: Record<number, { description: string; headers?: object; content: object }> = {};
  for (const kind of kinds) {
    const { status, responseCode, title } = REFUSALS[kind];
    const type = `urn:tillgate:problem:${responseCode}`;
    const example = { type, title, status, detail: '…', responseCode };
    const retryAfter = { description: 'In seconds.', schema: { type: 'integer' } };
    responses[status] = {
      description: `${responses[status]?.description ?? ''} \`${responseCode}\` ${title}.`.trim(),
      headers: status === 429 || status === 503 ? { 'Retry-After': retryAfter } : undefined,
      content: { 'application/problem+json': { schema: { $ref: pointerTo('Problem') }, example } },
    };
  }
  return responses;
}
