// The manual's links lead somewhere, and its whole examples are valid workflows.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { repository, user } from '../support/cli.ts';
import { writeFiles } from '../support/folders.ts';

const pages = ['README.md', ...fs.globSync('docs/*.md', { cwd: repository }).sort()];
const fencedBlock = /^ *(`{3,}).*\n([^]*?)^ *\1$/gm;

const read = (page) => fs.readFileSync(path.resolve(repository, page), 'utf8');
const proseOf = (page) => read(page).replace(fencedBlock, '');

/** As GitHub makes them. A repeated heading gets `-1`, `-2` and so on. */
function anchorsOf(page) {
  const slugs = [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const repeats = slugs.slice(0, index).filter((earlier) => earlier === slug).length;
    return repeats ? `${slug}-${repeats}` : slug;
  });
}

function relativeLinksOf(page) {
  const withoutCode = proseOf(page).replace(/`[^`\n]*`/g, '');
  return [...withoutCode.matchAll(/\]\(([^)\s]+)/g)].map(([, link]) => link).filter((link) => !/^[a-z]+:/.test(link));
}

function resolves(page, link) {
  const [file, anchor] = link.split('#');
  const target = file ? path.resolve(repository, path.dirname(page), file) : path.resolve(repository, page);
  return fs.existsSync(target) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

/** A fenced block that starts with a comment such as `# hello/workflow.yaml` is that file of its page's example. */
function examplesOf(page) {
  const files = [...read(page).matchAll(fencedBlock)].flatMap(([, , block]) => {
    const [, name, content] = /^ *(?:#|\/\/) ([\w-]+\/\S+)\n([^]*)/.exec(block) ?? [];
    return name ? [[name, content]] : [];
  });
  return files
    .filter(([name]) => /^[\w-]+\/workflow\.(ya?ml|json)$/.test(name))
    .map(([name]) => ({ page, folder: path.dirname(name), files: Object.fromEntries(files) }));
}

test('every relative link and anchor resolves', () => {
  const links = pages.flatMap((page) => relativeLinksOf(page).map((link) => ({ page, link })));
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter(({ page, link }) => !resolves(page, link))).toEqual([]);
});

const examples = pages.flatMap(examplesOf);

test('the examples are found', () => {
  expect(examples.map(({ page }) => page)).toEqual(expect.arrayContaining(['README.md', 'docs/workflows.md']));
  expect(examples.length).toBeGreaterThanOrEqual(9);
});

test.for(examples)('the example $folder in $page is valid', async ({ folder, files }) => {
  const { cli, cwd } = user();
  writeFiles(cwd, files);
  const { code, stdout, stderr } = await cli('validate', folder);
  expect(code, stdout + stderr).toBe(0);
});
