import net from 'node:net';

/** Node gives each address of a name but the last only 250 ms, which a distant site or a busy process can miss. */
export function allowSlowConnections(): void {
  net.setDefaultAutoSelectFamilyAttemptTimeout(Math.max(5000, net.getDefaultAutoSelectFamilyAttemptTimeout()));
}
