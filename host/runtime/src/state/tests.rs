mod every_backend;
mod redis_failures;
mod sqlite_file;
mod stored;
mod support;
