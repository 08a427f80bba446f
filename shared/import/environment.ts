// Turns each `process.env.X` into an input or a credential.
import type { NodePath } from '@babel/traverse';
import { accessOf, objectOf, stringOf } from '../authoring/code.ts';
import { keyPattern } from '../credentials/credential.ts';
import type { Source } from './source.ts';
import { chainOf, membersOf, nameOf, textIn, within, wrapped } from './syntax.ts';

export interface Input {
  isRequired: boolean;
  default: string | undefined;
}

interface Use {
  source: Source;
  name: string;
  /** `process.env.X` or, if the variable is destructured, `process.env`. */
  at: NodePath;
  /** The `?? 'text'` or `|| 'text'` around it. */
  fallback?: { at: NodePath; text: string } | undefined;
  isOptional: boolean;
  /** It is in the script's own function, where `args` is. */
  hasArgs: boolean;
}

const secretName =
  /PASS(WORD|WD|PHRASE|CODE)|SECRET|TOKEN|CREDENTIAL|APIKEY|(^|_)(PASS|PWD?|KEY|PIN|T?OTP|AUTH|COOKIE)(_|\d|$)/;

export function isSecret(name: string): boolean {
  return secretName.test(keyOf(name));
}

/** A credential's key is in upper case. */
export function keyOf(name: string): string {
  const key = name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toUpperCase()
    .replace(/\W/g, '_');
  return new RegExp(`^${keyPattern}$`).test(key) ? key : `ENV_${key}`;
}

/** The variable's name, if this is `process.env.X`. */
export function variableAt(path: NodePath): string | undefined {
  const isMember = path.isMemberExpression() || path.isOptionalMemberExpression();
  return isMember && isEnv(path.get('object') as NodePath) ? nameOf(path.node.property, path.node.computed) : undefined;
}

function isEnv(path: NodePath): boolean {
  return path.isMemberExpression() && chainOf(path.node).join('.') === 'process.env';
}

export class Environment {
  readonly credentials = new Set<string>();
  readonly inputs = new Map<string, Input>();
  readonly #uses: Use[] = [];

  /** Notes the variables that this code reads. */
  scan(source: Source, root: NodePath, hasArgs: boolean): void {
    for (const at of within(root).filter((path) => !source.isReplaced(path))) {
      const [name, parent] = [variableAt(at), wrapped(at).parentPath];
      if (name !== undefined && !(at.key === 'left' && parent?.isAssignmentExpression()))
        this.#uses.push({ source, name, at, hasArgs, ...useOf(wrapped(at)) });
      else if (isEnv(at) && parent?.isVariableDeclarator()) {
        for (const [key, variable] of membersOf(parent.get('id'))) {
          this.#uses.push({ source, name: key, at, hasArgs, isOptional: variable.isAssignmentPattern() });
          if (!isSecret(key) || !variable.isAssignmentPattern()) continue;
          source.replace(variable, source.textOf(variable.get('left')));
          noteLostDefault(source, variable, key);
        }
      }
    }
  }

  /** Rewrites all that was scanned. */
  rewrite(): void {
    for (const [name, uses] of Map.groupBy(this.#uses, (use) => use.name)) {
      const [first, ...others] = new Set(uses.map(({ fallback }) => fallback?.text));
      if (isSecret(name)) this.credentials.add(keyOf(name));
      else {
        const isRequired = uses.some(({ isOptional }) => !isOptional);
        this.inputs.set(name, { isRequired, default: others.length === 0 ? first : undefined });
      }
    }
    for (const [at, uses] of Map.groupBy(this.#uses, (use) => use.at)) {
      const [use] = uses;
      if (!use) continue;
      const { source, name, fallback } = use;
      if (isEnv(at))
        source.replace(wrapped(at), objectOf([...new Map(uses.map((each) => [each.name, this.#codeFor(each)]))]));
      else {
        const dropsFallback = fallback && (isSecret(name) || this.inputs.get(name)?.default !== undefined);
        source.replace(dropsFallback ? fallback.at : wrapped(at), this.#codeFor(use));
        if (fallback?.text && isSecret(name)) noteLostDefault(source, at, name);
      }
    }
  }

  /** The inputs that this code reads from `args`. */
  argsIn(statements: NodePath[]): string[] {
    const isInside = ({ at }: Use): boolean => statements.some((each) => each === at || at.isDescendant(each));
    return [...new Set(this.#uses.filter((use) => this.#isArg(use) && isInside(use)).map(({ name }) => name))];
  }

  /** An input that may be missing is read from the dictionary, because the model would make up a missing argument. */
  #isArg({ name, hasArgs, at }: Use): boolean {
    const input = this.inputs.get(name);
    return (
      hasArgs &&
      !at.scope.hasBinding('args') &&
      input !== undefined &&
      (input.isRequired || input.default !== undefined)
    );
  }

  #codeFor(use: Use): string {
    if (isSecret(use.name)) return stringOf([{ token: keyOf(use.name) }]);
    return accessOf(this.#isArg(use) ? 'args' : 'dictionary', [use.name]);
  }
}

function noteLostDefault(source: Source, at: NodePath, name: string): void {
  source.note(at, `The default of ${name} is left out, because a credential is never kept in a file.`);
}

function useOf({ parentPath: parent, key }: NodePath): Pick<Use, 'fallback' | 'isOptional'> {
  if (parent?.isLogicalExpression() && key === 'left') {
    const text = parent.node.operator === '&&' ? undefined : textIn(parent.get('right'));
    return { isOptional: true, fallback: text === undefined ? undefined : { at: parent, text } };
  }
  const isCompared = parent?.isBinaryExpression() && /^[!=]=/.test(parent.node.operator);
  return { isOptional: key === 'test' || isCompared === true || parent?.isUnaryExpression({ operator: '!' }) === true };
}
