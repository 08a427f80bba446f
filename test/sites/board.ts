// A page that needs more than clicks on refs. Each element is at a fixed place, and the form sends what was done to it.
const pixel = 'data:image/gif;base64,R0lGODlhAQABAAAAACw=';
const at = (left, top) => `position:absolute;left:${left}px;top:${top}px;width:100px;height:40px;margin:0;border:0`;

export const board = `<!doctype html><h1 style="${at(600, 0)}">Board</h1>
  <script>const did = (what) => (document.forms[0].done.value += what + ';')</script>
  <p style="${at(0, 0)}" ondblclick="did('double')" oncontextmenu="did('right');return false">Claim</p>
  <p style="${at(0, 50)}" draggable=true>Card</p>
  <p style="${at(200, 50)}" ondragover="return false" ondrop="did('card');return false">Approved</p>
  <canvas style="${at(0, 100)}" onmousedown="from = event.offsetX" onmouseup="did('canvas ' + from + '-' + event.offsetX)"></canvas>
  <img style="${at(0, 150)}" src="${pixel}" usemap=#regions><map name=regions>
    <area shape=rect coords=0,0,60,40 alt=West href="javascript:void did('west')">
    <area shape=poly coords=0,0,100,0,100,40,0,40 alt=East href="javascript:void did('east')"></map>
  <div style="${at(0, 200)}" id=closed></div>
  <iframe style="${at(0, 250)}" srcdoc="<body style=margin:0><canvas width=90 height=30 onclick=&quot;parent.eval('did')('frame ' + event.offsetX)&quot;></canvas>"></iframe>
  <p style="${at(200, 100)}">Either <span id=edit>Edit</span> it</p>
  <p style="${at(200, 150)}">Draft <i id=bin><svg class=trash width=16 height=16 aria-hidden=true pointer-events=none></svg></i></p>
  <p style="${at(200, 200)}" ondragover="return false" ondrop="did('file ' + event.dataTransfer.files[0].name);return false">Drop here</p>
  <button style="${at(200, 250)}" onclick="const w = window.open(''); w.document.write('<title>Slip</title>Paid'); w.document.close(); w.print(); w.close()">Print</button>
  <form method=post action=/sent><input type=hidden name=done>
    <input style="${at(400, 0)}" aria-label=Pad id=pad><input style="${at(400, 50)}" aria-label=Day name=day>
    <input style="${at(400, 100)}" aria-label=Sum name=sum><button style="${at(400, 150)}">Send</button></form>
  <script>
    const inner = document.querySelector('#closed').attachShadow({ mode: 'closed' });
    inner.innerHTML = '<button style="width:50px;height:40px">A</button><button style="width:50px;height:40px">B</button>';
    inner.addEventListener('click', ({ target }) => did('closed ' + target.textContent));
    edit.addEventListener('click', () => did('edit'));
    bin.addEventListener('click', () => did('trash'));
    pad.addEventListener('keydown', (event) => {
      if (event.key.length > 1) return;
      event.preventDefault();
      pad.value += '*';
      did('key ' + event.key);
    });
  </script>`;

/** The ref on the first line of a snapshot that has this text. */
export const refOf = (page, text) => /\[ref=(\w+)\]/.exec(page.split('\n').find((line) => line.includes(text)))[1];

export const sentTo = (portal) => portal.hits('/sent').map(({ body }) => Object.fromEntries(new URLSearchParams(body)));
