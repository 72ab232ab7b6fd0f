// Pinning to cores, and what the kernel says was spent on them.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');

// /proc counts in USER_HZ, whatever the kernel's own tick.
const TICKS_PER_SECOND = 100;

function allowedCores() {
  if (process.platform !== 'linux') throw new Error('it needs Linux, for taskset and /proc');
  const list = /Cpus_allowed_list:\s*(\S+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1];
  return list.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}

let cores;

/** Moves this process, and so all that it starts, to the `load` core, leaving `server` free. */
function claimCores() {
  if (cores) return cores;
  const [server, load] = allowedCores();
  if (load === undefined) throw new Error('it needs two cores');
  execFileSync('taskset', ['--all-tasks', '--cpu-list', '--pid', `${load}`, `${process.pid}`]);
  cores = { server, load };
  return cores;
}

/** User and system time of all of a process's threads. */
function cpuSeconds(pid) {
  const stat = fs.readFileSync(`/proc/${pid}/stat`, 'utf8');
  const [userTicks, systemTicks] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11);
  return (Number(userTicks) + Number(systemTicks)) / TICKS_PER_SECOND;
}

function idleSeconds(core) {
  const lines = fs.readFileSync('/proc/stat', 'utf8').split('\n');
  const line = lines.find((candidate) => candidate.startsWith(`cpu${core} `));
  const [idleTicks, diskWaitTicks] = line.split(' ').slice(4);
  return (Number(idleTicks) + Number(diskWaitTicks)) / TICKS_PER_SECOND;
}

/** Returns a function that tells how the time since this call was spent. */
function startMeter(serverPid) {
  const read = () => ({
    seconds: performance.now() / 1000,
    serverCpu: cpuSeconds(serverPid),
    serverIdle: idleSeconds(cores.server),
    loadIdle: idleSeconds(cores.load),
  });
  const before = read();
  return () => {
    const after = read();
    const spent = (name) => after[name] - before[name];
    return {
      seconds: spent('seconds'),
      serverCpuSeconds: spent('serverCpu'),
      serverCoreBusy: 1 - spent('serverIdle') / spent('seconds'),
      loadCoreBusy: 1 - spent('loadIdle') / spent('seconds'),
    };
  };
}

function residentMegabytes(pid) {
  return /VmRSS:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024;
}

function describeMachine() {
  const cpus = os.cpus();
  const memory = `${Math.round(os.totalmem() / 2 ** 30)} GiB`;
  return `${cpus.length} x ${cpus[0].model}, ${memory}, Linux ${os.release()}, Node ${process.version}`;
}

module.exports = { claimCores, cpuSeconds, describeMachine, residentMegabytes, startMeter };
