import { setFlagsFromString } from 'node:v8';

/** Suits V8's garbage collector to a process whose heap is mostly sockets, and whose other objects last milliseconds. */
export function tuneGarbageCollector(): void {
  // V8 would let the heap grow to four times what is in use before collecting, and a server would take that much memory.
  setFlagsFromString('--heap-growing-percent=25');
  // After one burst of handshakes, V8 would take Valkey's commands for long-lived, and make them all in the old generation.
  // There they keep their replies alive, and the whole heap has to be collected twice a second.
  setFlagsFromString('--no-allocation-site-pretenuring');
}
