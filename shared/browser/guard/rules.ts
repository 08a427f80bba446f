// The allow-list: every protocol method that a script may call, with every parameter that it may pass.
import type { EscapeContext } from '../../credentials/escapes.ts';

/**
 * Says how a credential is escaped in a parameter, and what else is checked. A `plain` parameter accepts no credential.
 * `address` is a URL to load, `body` is base64 whose content type is in the headers, and `patterns` are route patterns.
 */
export type ParamKind = EscapeContext | 'address' | 'argument' | 'body' | 'patterns' | 'plain' | 'refused';

/**
 * Says which origins receive a call's values. `listed` means those that the cookies or HTTP credentials name.
 * A call without a destination may not carry a credential that is bound to origins.
 */
export type Destination = 'address' | 'frame' | 'element' | 'handle' | 'focus' | 'route' | 'dialog' | 'listed';

export interface Rule {
  params: Record<string, ParamKind>;
  to: Destination | undefined;
}

/** `params` is a space-separated list, with `name` for a plain parameter and `name:kind` for any other. */
function allow(params = '', to?: Destination): Rule {
  const entries = params
    .split(' ')
    .filter(Boolean)
    .map((param) => param.split(':') as [string, ParamKind?]);
  return { params: Object.fromEntries(entries.map(([name, kind = 'plain']) => [name, kind])), to };
}

function each<T extends Rule | string>(names: string, rule: T): Record<string, T> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, rule]));
}

const target = 'selector:selector strict';
const pointer = 'force scroll position trial';
const click = `${pointer} modifiers delay button steps`;
const evaluation = 'expression:code isFunction arg:argument';
const screenshot = 'type quality omitBackground caret animations scale mask:selector maskColor style';
const files = 'payloads:text streams localPaths:refused';
const inputFiles = `${files} directoryStream localDirectory:refused`;
const cookieFilter = `name:text domain path ${['name', 'domain', 'path'].map((field) => `${field}RegexSource:refused ${field}RegexFlags:refused`).join(' ')}`;
const clockTime = 'timeNumber timeString';

const ownedByHost = 'the run has one browser context, which Stepwright opens and closes';
const noDevTools = 'scripts have no debugger, recorder, tracing, screencast or CDP session';
export const notOffered = 'it is not part of the sandbox';

const handle = {
  ...each('dispose getPropertyList jsonValue', allow()),
  ...each('evaluateExpression evaluateExpressionHandle', allow(evaluation, 'handle')),
  getProperty: allow('name'),
};

const pageOrContext = {
  addInitScript: allow('source:code'),
  exposeBinding: allow('name noGlobal'),
  setExtraHTTPHeaders: allow('headers:text'),
  ...each('setNetworkInterceptionPatterns setWebSocketInterceptionPatterns', allow('patterns:patterns')),
  updateSubscription: allow('event enabled'),
};

/** The rules by protocol type and method. A string in place of a rule, or of a whole type, says why it is blocked. */
export const rules: Record<string, Record<string, Rule | string> | string> = {
  Root: { initialize: allow('sdkLanguage supportsLoneSurrogates') },

  BrowserContext: {
    ...pageOrContext,
    addCookies: allow('cookies:text', 'listed'),
    clearCookies: allow(cookieFilter),
    cookies: allow('urls:url'),
    ...each('clearPermissions clockResume', allow()),
    grantPermissions: allow('permissions origin'),
    newPage: allow('background'),
    setGeolocation: allow('geolocation'),
    setHTTPCredentials: allow('httpCredentials:text', 'listed'),
    setOffline: allow('offline'),
    storageState: allow('indexedDB opfs credentials'),
    setStorageState: allow('storageState:text'),
    createTempFiles: allow('items rootDirName'),
    ...each('clockFastForward clockRunFor', allow('ticksNumber ticksString')),
    ...each('clockInstall clockPauseAt clockSetFixedTime clockSetSystemTime', allow(clockTime)),
    close: ownedByHost,
    ...each('pause showRecorder startRecording stopRecording exposeConsoleApi newCDPSession', noDevTools),
    ...each('registerSelectorEngine setTestIdAttributeName', notOffered),
    ...each('credentialsInstall credentialsCreate credentialsGet credentialsDelete', notOffered),
  },

  Page: {
    ...pageOrContext,
    close: allow('reason'),
    ...each(
      'runBeforeUnload clearConsoleMessages clearPageErrors requestGC requests bringToFront hideHighlight',
      allow(),
    ),
    ...each('consoleMessages pageErrors', allow('filter')),
    ...each('goBack goForward reload', allow('waitUntil')),
    emulateMedia: allow('media colorScheme reducedMotion forcedColors contrast'),
    setViewportSize: allow('viewportSize'),
    registerLocatorHandler: allow('selector:selector noWaitAfter'),
    resolveLocatorHandlerNoReply: allow('uid remove'),
    unregisterLocatorHandler: allow('uid'),
    screenshot: allow(`${screenshot} fullPage clip`),
    pdf: allow(
      'scale displayHeaderFooter headerTemplate footerTemplate printBackground landscape pageRanges format width height ' +
        'preferCSSPageSize margin tagged outline',
    ),
    ...each('keyboardDown keyboardUp', allow('key')),
    keyboardPress: allow('key delay'),
    keyboardInsertText: allow('text:text', 'focus'),
    keyboardType: allow('text:text delay', 'focus'),
    mouseMove: allow('x y steps'),
    ...each('mouseDown mouseUp', allow('button clickCount')),
    mouseClick: allow('x y delay button clickCount'),
    mouseWheel: allow('deltaX deltaY'),
    touchscreenTap: allow('x y'),
    ...each('webStorageItems webStorageClear', allow('kind')),
    ...each('webStorageGetItem webStorageRemoveItem', allow('kind name')),
    webStorageSetItem: allow('kind name value:argument', 'frame'),
    ...each(
      'pickLocator cancelPickLocator startJSCoverage stopJSCoverage startCSSCoverage stopCSSCoverage',
      noDevTools,
    ),
    ...each('screencastShowOverlay screencastRemoveOverlay screencastChapter screencastSetOverlayVisible', noDevTools),
    ...each(
      'screencastShowActions screencastHideActions screencastStart screencastFrameAck screencastStop',
      noDevTools,
    ),
    ...each('expectScreenshot setDockTile', notOffered),
  },

  Frame: {
    goto: allow('url:address waitUntil referer:url', 'address'),
    setContent: allow('html:markup waitUntil', 'frame'),
    content: allow('includeShadow'),
    ...each('frameElement title', allow()),
    addScriptTag: allow('url:url content:code type', 'frame'),
    addStyleTag: allow('url:url content', 'frame'),
    ...each('evaluateExpression evaluateExpressionHandle', allow(evaluation, 'frame')),
    ...each('evalOnSelector evalOnSelectorAll', allow(`${target} ${evaluation}`, 'frame')),
    waitForFunction: allow(`${target} ${evaluation} pollingInterval`),
    waitForSelector: allow(`${target} state omitReturnValue`),
    waitForTimeout: allow('waitTimeout'),
    ...each('ariaSnapshot ariaSnapshotJSON', allow('selector:selector mode depth boxes')),
    ...each(
      'blur focus innerHTML innerText inputValue textContent querySelector querySelectorAll queryCount',
      allow(target),
    ),
    ...each('isChecked isDisabled isEnabled isHidden isVisible isEditable hideHighlight', allow(target)),
    getAttribute: allow(`${target} name`),
    highlight: allow(`${target} style`),
    resolveSelector: allow(`${target} sdkLanguage`),
    ...each('check uncheck', allow(`${target} ${pointer}`)),
    ...each('hover tap', allow(`${target} ${pointer} modifiers`)),
    click: allow(`${target} ${click} noWaitAfter clickCount`),
    dblclick: allow(`${target} ${click}`),
    dragAndDrop: allow('source:selector target:selector strict force scroll trial sourcePosition targetPosition steps'),
    drop: allow(`${target} ${files} position data:text`),
    dispatchEvent: allow(`${target} type eventInit:argument`),
    fill: allow(`${target} value:text force`, 'element'),
    type: allow(`${target} text:text delay`, 'element'),
    press: allow(`${target} key delay noWaitAfter`),
    selectOption: allow(`${target} elements options:text force`, 'element'),
    setInputFiles: allow(`${target} ${inputFiles}`, 'element'),
    expect: allow(
      'selector:selector expression isNot expressionArg pseudo expectedText:argument expectedNumber expectedValue:argument useInnerText',
      'frame',
    ),
    ...each('webmcpTools webmcpCallTool', notOffered),
  },

  JSHandle: handle,

  ElementHandle: {
    ...handle,
    ...each('evalOnSelector evalOnSelectorAll', allow(`strict selector ${evaluation}`, 'handle')),
    ...each(
      'boundingBox contentFrame ownerFrame focus scrollIntoViewIfNeeded innerHTML innerText inputValue textContent',
      allow(),
    ),
    ...each('isChecked isDisabled isEditable isEnabled isHidden isVisible', allow()),
    ...each('querySelector querySelectorAll', allow(target)),
    waitForSelector: allow(`${target} state`),
    waitForElementState: allow('state'),
    getAttribute: allow('name'),
    screenshot: allow(screenshot),
    ...each('check uncheck', allow(pointer)),
    ...each('hover tap', allow(`${pointer} modifiers`)),
    click: allow(`${click} noWaitAfter clickCount`),
    dblclick: allow(click),
    dispatchEvent: allow('type eventInit:argument', 'handle'),
    fill: allow('value:text force', 'handle'),
    type: allow('text:text delay', 'handle'),
    press: allow('key delay noWaitAfter'),
    selectOption: allow('elements options:text force', 'handle'),
    selectText: allow('force'),
    setInputFiles: allow(inputFiles, 'handle'),
  },

  Worker: {
    ...each('evaluateExpression evaluateExpressionHandle', allow(evaluation)),
    updateSubscription: allow('event enabled'),
  },

  APIRequestContext: {
    fetch: allow(
      'url:address encodedParams:form params:text method headers:text postData:body jsonData:json formData:text ' +
        'multipartData:text failOnStatusCode ignoreHTTPSErrors maxRedirects maxRetries',
      'address',
    ),
    ...each('fetchResponseBody fetchLog disposeAPIResponse', allow('fetchUid')),
    addCookies: allow('cookies:text', 'listed'),
    clearCookies: allow(cookieFilter),
    cookies: allow('urls:url'),
    storageState: allow('indexedDB opfs'),
    dispose: allow('reason'),
  },

  Request: each('response rawRequestHeaders', allow()),
  Response: each('body securityDetails serverAddr rawResponseHeaders httpVersion sizes', allow()),

  Route: {
    abort: allow('errorCode'),
    continue: allow('url:address method headers:text postData:body isFallback', 'route'),
    fulfill: allow('status headers:text body:body isBase64 fetchResponseUid', 'route'),
    redirectNavigationRequest: notOffered,
  },

  WebSocketRoute: {
    ...each('connect ensureOpened', allow()),
    ...each('sendToPage sendToServer', allow('message:argument isBase64')),
    ...each('closePage closeServer', allow('code reason wasClean')),
  },

  Artifact: {
    // The guard answers pathAfterFinished itself, with the path in downloads/.
    ...each('pathAfterFinished failure cancel', allow()),
    ...each('saveAs saveAsStream stream delete', notOffered),
  },

  BindingCall: { resolve: allow('result:argument'), reject: allow('error') },
  Dialog: { accept: allow('promptText:text', 'dialog'), dismiss: allow() },
  Disposable: { dispose: allow() },
  WritableStream: { write: allow('binary'), close: allow() },

  ...each('Playwright Browser BrowserType', ownedByHost),
  ...each('CDPSession Debugger DebugController Tracing', noDevTools),
  ...each('LocalUtils Stream JsonPipe SocksSupport Electron ElectronApplication', notOffered),
  ...each('Android AndroidDevice AndroidSocket', notOffered),
};

/** Returns the method's rule, the reason that it is blocked, or undefined if the table does not list it. */
export function ruleFor(type: string, method: string): Rule | string | undefined {
  const methods = Object.hasOwn(rules, type) ? rules[type] : undefined;
  if (typeof methods !== 'object') return methods;
  return Object.hasOwn(methods, method) ? methods[method] : undefined;
}
