import { Blob, File, FormData } from 'formdata-node';

// The package predates this method.
Object.assign(Blob.prototype, {
  async bytes(this: Blob): Promise<Uint8Array> {
    return new Uint8Array(await this.arrayBuffer());
  },
});

export { Blob, File, FormData };
