const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { locate } = require('../../scripts/programs');
const { temporaryFolder } = require('./cleanup');

/** The files of a new self-signed certificate for 127.0.0.1. */
function newCertificate() {
  const folder = temporaryFolder();
  const [certFile, keyFile] = ['cert.pem', 'key.pem'].map((name) => path.join(folder, name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test';
  const files = ['-keyout', keyFile, '-out', certFile, '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync(locate('openssl'), [...request.split(' '), ...files], { stdio: 'pipe' });
  return { certFile, keyFile };
}

module.exports = { newCertificate };
