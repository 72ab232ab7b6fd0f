// Headless Chromium. Any script error, broken policy or request to another host fails the test.
const { chromium } = require('playwright-core');
const { locate } = require('../../scripts/programs');
const { onCleanUp } = require('../support');

const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 360, height: 740 };

/** Chromium takes only the last such list, so this repeats what matters of Playwright's own. */
const UNWANTED_FEATURES = [
  // These reach for the network by themselves.
  'AimEnabled',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PreconnectToSearch',
  // This holds input back after a navigation.
  'PaintHolding',
  // These start processes that no test uses, and double the cost of a browser and its pages.
  'InitialWebUI',
  'PreloadTopChromeWebUI',
  'SpareRendererForSitePerProcess',
  'WebUIOmniboxAimPopup',
  'WebUIOmniboxPopup',
  'WebUIReloadButton',
];

let launching;
const faults = [];

/** One for each test file. The pages keep nothing beyond their tab. */
async function launch() {
  const browser = await chromium.launch({
    executablePath: locate('chromium'),
    args: ['--disable-gpu', `--disable-features=${UNWANTED_FEATURES.join()}`],
  });
  onCleanUp(() => browser.close());
  return browser.newContext({ timezoneId: 'Asia/Seoul', permissions: ['clipboard-read'] });
}

async function openPage(port, path, viewport = DESKTOP) {
  const origin = `http://127.0.0.1:${port}`;
  const page = await (await (launching ??= launch())).newPage();
  await page.setViewportSize(viewport);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => {
    // A refusal is an answer like any other, but the browser logs it.
    const isFault = message.type() === 'error' && !message.text().startsWith('Failed to load');
    if (isFault) faults.push(message.text());
  });
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== origin) faults.push(`Asked for ${request.url()}`);
  });
  await page.goto(origin + path);
  return page;
}

/** For `afterEach`. */
async function closePages() {
  const context = await launching;
  await context?.setOffline(false);
  for (const page of context?.pages() ?? []) await page.close();
  if (faults.length > 0) throw new Error(faults.splice(0).join('\n'));
}

const button = (within, name) => within.getByRole('button', { name, exact: true });
const region = (page, name) => page.getByRole('region', { name, exact: true });
const shows = (within, text) => within.getByText(text).first().waitFor();
const clipboardOf = (page) => page.evaluate('navigator.clipboard.readText()');

/** How far the page would scroll sideways. */
const overflowOf = (page) =>
  page.evaluate('document.documentElement.scrollWidth - document.documentElement.clientWidth');

/** Presses Tab until `target` has the focus, and then Enter. */
async function useByKeyboard(page, target) {
  await target.waitFor();
  for (let presses = 0; presses < 60; presses++) {
    if (await target.evaluate((element) => element.matches(':focus'))) {
      return page.keyboard.press('Enter');
    }
    await page.keyboard.press('Tab');
  }
  throw new Error(`Tab does not reach ${target}`);
}

module.exports = {
  PHONE,
  button,
  clipboardOf,
  closePages,
  openPage,
  overflowOf,
  region,
  shows,
  useByKeyboard,
};
