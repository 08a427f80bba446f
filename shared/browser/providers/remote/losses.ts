/** What a remote browser lacks, of what the packaged one guarantees. `doctor` prints these. */
export const remoteLosses = [
  'The network policy checks each request by the address that its name has here. The browser looks the name up again, and WebSockets and WebRTC are not checked.',
  'While no process is attached, as during a wait, nothing checks what the page requests or downloads.',
  'Over HTTP/2 and HTTP/3, Chromium may send a submit again if the site hangs up on it. The run warns when that may have happened.',
  'page.request and system/http connect from where Stepwright runs, so a site sees another address for them.',
  'A download that has no stated size cannot be told from one that broke off. The run warns of each.',
  'A page waits until its download has arrived, so a slow one needs a longer timeout.',
  "The browser's memory is not limited, and its fonts are its own.",
  'browser.proxy, browser.ca and browser.clientCertificates are refused.',
];
