mod every_backend;
mod redis_failures;
mod redis_managed;
mod sqlite_file;
mod stored;
mod support;
