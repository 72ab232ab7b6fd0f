// Preloaded into a node, this sets its time of day wrong by CLOCK_ERROR_MS.
const TrueDate = Date;
const now = () => TrueDate.now() + Number(process.env.CLOCK_ERROR_MS);

globalThis.Date = new Proxy(TrueDate, {
  construct: (_, values) => new TrueDate(...(values.length > 0 ? values : [now()])),
  get: (target, name) => (name === 'now' ? now : target[name]),
});
