import { tempFolder } from '../../support/folders.ts';
import { freePort, startDaemon } from './daemon.ts';

/** Serves `upstream` over HTTP/2, to clients that have a certificate from `authority`. */
export async function behindNginx(upstream, authority) {
  const [port, { key, cert }] = [await freePort(), await authority.issue('intranet')];
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  const configuration = `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; ${temporary.join(' ')}
      server {
        listen 127.0.0.1:${port} ssl http2;
        ssl_protocols TLSv1.2 TLSv1.3;
        ssl_certificate cert.pem; ssl_certificate_key key.pem;
        ssl_client_certificate ca.pem; ssl_verify_client on;
        client_max_body_size 20m; keepalive_timeout 2s; keepalive_requests 50;
        location / { proxy_pass ${upstream}; proxy_set_header Host $http_host; proxy_set_header X-Forwarded-Proto https; }
      }
    }`;
  const folder = tempFolder({
    'nginx.conf': configuration,
    'key.pem': key,
    'cert.pem': cert,
    'ca.pem': authority.cert,
  });
  await startDaemon('/usr/sbin/nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], { port });
  return { host: `127.0.0.1:${port}`, url: `https://127.0.0.1:${port}` };
}
