const fs = require('node:fs');
const path = require('node:path');
const { temporaryFolder } = require('../../support');

/** Writes the file into a new temporary folder, or into the given one, and returns its path. */
function save(name, content, folder = temporaryFolder()) {
  const file = path.join(folder, name);
  fs.writeFileSync(file, content);
  return file;
}

module.exports = { save };
