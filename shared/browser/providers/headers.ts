// A response's headers, as the protocol lists them.
export interface Header {
  name: string;
  value: string;
}

export function valueOf(headers: Header[], wanted: string): string {
  return headers.find(({ name }) => name.toLowerCase() === wanted)?.value ?? '';
}

export function asAttachment(headers: Header[]): Header[] {
  const value = valueOf(headers, 'content-disposition').replace(/^(\s*(inline|attachment)\s*;?)?/i, 'attachment;');
  const others = headers.filter(({ name }) => name.toLowerCase() !== 'content-disposition');
  return [...others, { name: 'Content-Disposition', value }];
}
