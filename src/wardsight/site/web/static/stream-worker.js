// Holds the one live connection of all tabs, passes on what it hears, and keeps the sign-in from running out.

const SILENCE = 4000, RETRY = 1000, RENEW = 3600e3;

const channel = new BroadcastChannel(location.href);
const tell = (kind, body) => channel.postMessage({ kind, body });
let stream, heard, status, renewed = 0;

function connect() {
  stream?.close();
  [stream, heard] = [new EventSource("../api/stream?live=true"), Date.now()];
  for (const kind of ["status", "figures", "changed"]) {
    stream.addEventListener(kind, message => {
      const body = JSON.parse(message.data);
      heard = Date.now();
      if (kind === "status") status = body;
      tell(kind, body);
    });
  }
  stream.onerror = () => {
    stream.close();
    [status, renewed] = [null, 0];
    renew();
  };
}

/** Its answer also tells a sign-in that has ended from a site that is down, which an EventSource cannot. */
async function renew() {
  const answer = await fetch("../renew", { method: "POST", signal: AbortSignal.timeout(SILENCE) }).catch(() => null);
  if (answer?.status === 401) tell("signedOut");
}

channel.onmessage = ({ data }) => data.kind === "hello" && status && tell("status", status);
connect();
setInterval(() => {
  tell("tick");
  if (Date.now() - heard > (stream.readyState === EventSource.CLOSED ? RETRY : SILENCE)) {
    status = null;
    connect();
  } else if (status && Date.now() - renewed > RENEW) {
    renewed = Date.now();
    renew();
  }
}, 1000);
