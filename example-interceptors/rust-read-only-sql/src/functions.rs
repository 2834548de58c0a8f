//! A SELECT can write through a function, as `nextval` and `lo_unlink` do, so only these may be called.

/// Built-in functions of PostgreSQL, MySQL or SQLite that change nothing.
pub const WITHOUT_EFFECTS: &str = "
    array_agg avg bool_and bool_or count group_concat json_agg jsonb_agg max min percentile_cont
    percentile_disc stddev string_agg sum total variance

    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number

    coalesce greatest if ifnull iif least nullif typeof

    abs ceil ceiling exp floor ln log mod power rand random round sign sqrt trunc

    btrim char_length concat concat_ws format initcap instr left length lower lpad ltrim md5
    regexp_replace replace reverse right rpad rtrim split_part strpos substr substring trim upper

    age current_date current_time current_timestamp curdate date date_add date_format date_part
    date_sub date_trunc datediff datetime day julianday localtime localtimestamp month now strftime
    time timestampdiff to_char to_date to_timestamp year

    array array_length cardinality generate_series json_array json_build_object json_each
    json_extract json_object jsonb_array_elements jsonb_build_object jsonb_each row to_json to_jsonb
    unnest
";
