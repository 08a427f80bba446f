/** The site has refused an item of a batch, so trying it again is of no use. */
export class Rejected extends Error {
  override name = 'Rejected';
  readonly retry = false;
}
