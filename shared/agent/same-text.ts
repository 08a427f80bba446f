// Tells a field that has only reformatted some text from one that has lost or changed it.

const number = /^[\p{Sc}\s]*[-−]?[\p{Sc}\s]*\d[\d.,'’\s]*[\p{Sc}\p{L}%\s]{0,4}$/u;
const dots = /[*•●·]/;

export function isSameText(entered: string, shown: string): boolean {
  if (entered.trim() === shown.trim()) return true;
  const [wanted, got] = [lettersOf(entered), lettersOf(shown)];
  if (number.test(entered) && number.test(shown)) {
    if (valuesOf(entered).some((value) => valuesOf(shown).includes(value))) return true;
    // 12.5 has the digits of 125, and -5 those of 5.
    if ([entered, shown].some((text) => /^\D*[-−]|^[^.,]*[.,]\d{1,2}\D*$|,.*\.|\..*,/.test(text))) return false;
  }
  if (dots.test(shown) && !dots.test(entered)) {
    const pattern = shown.toLowerCase().match(/[\p{L}\p{N}*•●·]/gu) ?? [];
    const fits = (text: string): boolean =>
      text.length === pattern.length && pattern.every((each, at) => dots.test(each) || each === text[at]);
    return fits(wanted) || fits(entered.toLowerCase());
  }
  // A field may put a little in front, such as a country's code.
  if (wanted === got || (wanted.length >= 6 && got.endsWith(wanted) && got.length <= wanted.length + 3))
    return wanted !== '' || entered.trim() === '';
  return isSameDate(entered, shown);
}

function lettersOf(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

/** Returns what a number means with a decimal point, and with a decimal comma, where it can be read so. */
function valuesOf(text: string): number[] {
  const bare = text.replace('−', '-').replace(/[^\d.,-]/g, '');
  const swapped = bare.replace(/[.,]/g, (mark) => (mark === '.' ? ',' : '.'));
  return [bare, swapped]
    .filter((each) => /^-?(\d{1,15}|\d{1,3}(,\d{3})+)(\.\d*)?$/.test(each))
    .map((each) => Number(each.replaceAll(',', '')));
}

/** The year may move, and the month may get its name. Day and month swap only around a year that comes first. */
function isSameDate(entered: string, shown: string): boolean {
  const [mine = [], theirs = []] = [entered, shown].map((text) => (text.match(/\d+/g) ?? []).map(Number));
  if (mine.length < 2 || mine.length > 3 || !/^[\d\s./:-]+$/.test(entered)) return false;
  const isAmong = (part: number): boolean => mine.includes(part) || mine.includes(part - 2000);
  if (mine.length === 3 && theirs.length === 2) return /\p{L}{3}/u.test(shown) && theirs.every(isAmong);
  if ([mine, theirs].filter(([first = 0]) => first > 1000).length === 1)
    return String(mine.toSorted()) === String(theirs.toSorted());
  return mine.length === theirs.length && mine.every((part, at) => [part, part + 2000].includes(theirs[at] ?? -1));
}
