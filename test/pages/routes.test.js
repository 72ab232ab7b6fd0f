// Express cannot be asked for its routes from outside, so this wires a gateway here, unstarted.
const { createDatabase, onCleanUp } = require('../support');
const { operationsOf } = require('./described');

const mockApps = [];
jest.mock('../../dist/http/server', () => {
  const real = jest.requireActual('../../dist/http/server');
  return {
    ...real,
    createHttpServer(app, ...rest) {
      mockApps.push(app);
      return real.createHttpServer(app, ...rest);
    },
  };
});
const { loadConfig } = require('../../dist/config');
const { createGateway } = require('../../dist/gateway');
const { adminDocument, posDocument } = require('../../dist/openapi/apis');
const { Log } = require('../../dist/runtime/log');

/** Each method and path of a router, with a test of whether a request would reach it. */
function routesOf(router, below = (path) => path) {
  return router.stack.flatMap((layer) => {
    if (layer.name === 'mounted_app') throw new Error('Mount a router: an app hides its routes');
    if (layer.handle.stack) {
      return routesOf(layer.handle, (path) => {
        const rest = below(path);
        const mount = layer.match(rest);
        return mount ? rest.slice(mount.path.length) : '';
      });
    }
    return Object.keys(layer.route?.methods ?? {}).flatMap((method) =>
      [layer.route.path].flat().map((pattern, index) => ({
        name: `${method} ${pattern}`,
        serves: (operation) =>
          operation.method === method &&
          layer.matchers[index](below(operation.pattern.replace(/[{}]/g, ''))),
      })),
    );
  });
}

beforeAll(async () => {
  const database = { url: await createDatabase(), embedded: false };
  const gateway = await createGateway(loadConfig('sandbox', {}), database, new Log('error'));
  onCleanUp(() => gateway.stop(0));
});

const DOCS = ['get /openapi.json', 'get /docs'];
const PLAYGROUND = ['get /sandbox', 'post /sandbox/till', 'post /sandbox/frames'];

test.each([
  ['POS', 0, posDocument('sandbox'), [...DOCS, ...PLAYGROUND]],
  ['admin', 1, adminDocument('sandbox'), ['get /', ...DOCS]],
])("the %s port's document has every route but the pages' own", (_port, index, document, pages) => {
  const routes = routesOf(mockApps[index].router);
  const operations = operationsOf(document);
  const undescribed = routes.filter(({ serves }) => !operations.some(serves));
  expect(undescribed.map(({ name }) => name)).toEqual(pages);
  expect(operations.filter((one) => !routes.some(({ serves }) => serves(one)))).toEqual([]);
});
