import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { tempFolder, writeFiles } from '../../support/folders.ts';
import { freePort, installed, startDaemon } from './daemon.ts';

const account = { USERNAME: 'admin', PASSWORD: 'pässword of the clerk' };

const main = (port) => `# encoding: utf-8
  require './config/environment'
  ActiveRecord::Migration.verbose = false
  ActiveRecord::MigrationContext.new('db/migrate', ActiveRecord::SchemaMigration).migrate
  ActiveRecord::Base.descendants.each(&:reset_column_information)
  Redmine::DefaultData::Loader.load('en')
  Setting.rest_api_enabled = '1'
  Setting.login_required = '1'
  User.find_by_login('admin').update!(password: '${account.PASSWORD}', must_change_passwd: false)
  Project.create!(name: 'Claims', identifier: 'claims')
  require 'webrick'
  Rack::Handler::WEBrick.run(Rails.application, Host: '127.0.0.1', Port: ${port}, AccessLog: [])`;

/** A Redmine with an empty project, "claims". `read(path)` asks its REST API what it holds. */
export async function startRedmine() {
  const [folder, port] = [tempFolder(), await freePort()];
  // These lead to the machine's own instance.
  const filter = (source) => !/\/(instances|Gemfile\.lock|config\/database\.yml)$/.test(source);
  fs.cpSync(installed('/usr/share/redmine'), folder, { recursive: true, filter });
  const database = `production: { adapter: sqlite3, database: ${folder}/redmine.db, timeout: 20000 }`;
  writeFiles(folder, {
    'Gemfile.local': "gem 'webrick'",
    'main.rb': main(port),
    'config/database.yml': database,
    'instances/default/config/database.yml': database,
    'instances/default/config/secret_key.txt': randomUUID(),
    'instances/default/log/production.log': '',
  });
  const env = { RAILS_SERVE_STATIC_FILES: '1', LANG: 'C.UTF-8', HOME: folder };
  const command = 'bundle install --local --quiet && exec ruby main.rb';
  await startDaemon('/bin/sh', ['-c', command], { port, cwd: folder, env });

  const url = `http://127.0.0.1:${port}`;
  const authorization = `Basic ${Buffer.from(`${account.USERNAME}:${account.PASSWORD}`).toString('base64')}`;
  const read = async (path) => (await fetch(url + path, { headers: { authorization } })).json();
  return { url, host: `127.0.0.1:${port}`, credentials: account, read };
}
