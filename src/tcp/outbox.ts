interface Sender {
  flush(): void;
}

let senders: Sender[] = [];

function flushAll(): void {
  const due = senders;
  senders = [];
  for (const sender of due) sender.flush();
}

/**
 * Flushes when the work in hand is done. A concentrator's replies then share one system call, and
 * the writes of a batch of polls run back to back, which is quicker than between their encodings.
 */
export function flushSoon(sender: Sender): void {
  if (senders.push(sender) === 1) process.nextTick(flushAll);
}
