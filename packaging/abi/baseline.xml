<abi-corpus version='2.1' soname='libcuckoo.so.1'>
  <elf-function-symbols>
    <elf-symbol name='cuckoo_add' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_add_batch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_add_if_absent' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_add_if_absent_u64' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_add_if_absent_with_ttl' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_add_if_absent_with_ttl_u64' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_add_many' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_add_many_if_absent' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_add_many_u64' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_add_u64' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_add_with_ttl' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_add_with_ttl_u64' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_clear' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_clone' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_contains' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_contains_batch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_contains_many' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_contains_many_u64' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_contains_u64' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_count_batch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_deserialize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_equals' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_free' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_from_batch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_from_keys' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_get_stats' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_last_error' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_len' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_load' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_map' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_merge' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_merge_many' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_new' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_new_like' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_new_with_options' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_read' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_remove' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_remove_batch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_remove_many' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_remove_many_u64' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_remove_u64' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_save' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_serialize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_serialized_size' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_set_key_format' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_set_time' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_set_user_data' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_shrink_to_fit' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_status_message' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_sweep_expired' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_version' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_view' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cuckoo_write' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_ALLOW_UNSAFE_REMOVAL' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_IF_ABSENT' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_IS_READ_ONLY' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_IS_REMOVAL_UNSAFE' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_KEYED_HASH' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_KEY_FORMAT_BYTES' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_KEY_FORMAT_COMPOSITE' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_KEY_FORMAT_HEX' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_KEY_FORMAT_INTEGER' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_KEY_FORMAT_UNKNOWN' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_LAYOUT_FIXED_WIDTH' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_LAYOUT_KEYS' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_LAYOUT_OFFSETS_32' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_LAYOUT_OFFSETS_64' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_MANUAL_CLOCK' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_MERGE_UNION' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_SEMI_SORTED' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_SKIP_VERIFY' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_SYSTEM_CLOCK' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_THREAD_SAFE' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_UNLIMITED' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='value_of_CUCKOO_VERSION_MAJOR' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='cuckoo.cpp' language='LANG_C_plus_plus_14'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <enum-decl name='cuckoo_status' id='b1a328a7'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='CUCKOO_OK' value='0'/>
      <enumerator name='CUCKOO_NOT_FOUND' value='1'/>
      <enumerator name='CUCKOO_ALREADY_PRESENT' value='2'/>
      <enumerator name='CUCKOO_FULL' value='3'/>
      <enumerator name='CUCKOO_TOO_MANY_COPIES' value='4'/>
      <enumerator name='CUCKOO_INVALID_ARGUMENT' value='5'/>
      <enumerator name='CUCKOO_OUT_OF_MEMORY' value='6'/>
      <enumerator name='CUCKOO_IO_ERROR' value='7'/>
      <enumerator name='CUCKOO_CORRUPT' value='8'/>
      <enumerator name='CUCKOO_UNSUPPORTED_VERSION' value='9'/>
      <enumerator name='CUCKOO_INCOMPATIBLE' value='10'/>
      <enumerator name='CUCKOO_READ_ONLY' value='11'/>
      <enumerator name='CUCKOO_BUFFER_TOO_SMALL' value='12'/>
      <enumerator name='CUCKOO_INTERNAL_ERROR' value='13'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_ALLOW_UNSAFE_REMOVAL' id='16970dc9'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_ALLOW_UNSAFE_REMOVAL' value='256'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_IF_ABSENT' id='e5c652bb'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_IF_ABSENT' value='64'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_IS_READ_ONLY' id='455c446e'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_IS_READ_ONLY' value='8'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_IS_REMOVAL_UNSAFE' id='2e90e934'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_IS_REMOVAL_UNSAFE' value='512'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_KEYED_HASH' id='1a20d6bd'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_KEYED_HASH' value='128'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_KEY_FORMAT_BYTES' id='74073e95'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_KEY_FORMAT_BYTES' value='1'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_KEY_FORMAT_COMPOSITE' id='615a9885'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_KEY_FORMAT_COMPOSITE' value='4'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_KEY_FORMAT_HEX' id='18539157'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_KEY_FORMAT_HEX' value='3'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_KEY_FORMAT_INTEGER' id='2819a728'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_KEY_FORMAT_INTEGER' value='2'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_KEY_FORMAT_UNKNOWN' id='5b672454'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_KEY_FORMAT_UNKNOWN' value='0'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_LAYOUT_FIXED_WIDTH' id='d617df06'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_LAYOUT_FIXED_WIDTH' value='1'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_LAYOUT_KEYS' id='304dfc45'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_LAYOUT_KEYS' value='0'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_LAYOUT_OFFSETS_32' id='5926f4a5'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_LAYOUT_OFFSETS_32' value='2'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_LAYOUT_OFFSETS_64' id='551a2266'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_LAYOUT_OFFSETS_64' value='3'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_MANUAL_CLOCK' id='11d0c3fd'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_MANUAL_CLOCK' value='16'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_MERGE_UNION' id='334dc15a'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_MERGE_UNION' value='32'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_SEMI_SORTED' id='894d2eb0'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_SEMI_SORTED' value='1'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_SKIP_VERIFY' id='d3f42077'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_SKIP_VERIFY' value='4'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_SYSTEM_CLOCK' id='fc9ba82e'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_SYSTEM_CLOCK' value='2048'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_THREAD_SAFE' id='166f3c92'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_THREAD_SAFE' value='2'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_UNLIMITED' id='74e10bb5'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_UNLIMITED' value='-1'/>
    </enum-decl>
    <enum-decl name='macro_CUCKOO_VERSION_MAJOR' id='6b8984bc'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='CUCKOO_VERSION_MAJOR' value='1'/>
    </enum-decl>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <class-decl name='cuckoo_batch' size-in-bits='448' is-struct='yes' visibility='default' id='d307eb46'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='layout' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='key_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='data_len' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='offsets' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='key_width' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cuckoo_key' size-in-bits='128' is-struct='yes' visibility='default' id='76487131'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='len' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cuckoo_options' size-in-bits='832' is-struct='yes' visibility='default' id='20b1b754'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='capacity' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='max_capacity' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='false_positive_rate' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='load_factor' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='fingerprint_bits' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='bucket_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='ttl_ms' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='thread_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='time_ms' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='hash_key' type-id='fa9986a5' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='cuckoo_stats' size-in-bits='1088' is-struct='yes' visibility='default' id='239cb419'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='len' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='capacity' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='max_capacity' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='slots' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='memory_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='current_load_factor' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='current_false_positive_rate' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='fingerprint_bits' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='608'>
        <var-decl name='bucket_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='user_data' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='used_slots' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='ttl_ms' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='time_ms' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='max_false_positive_rate' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='key_format' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='cuckoo_read_fn' type-id='40a3f6a3' id='aa89060e'/>
    <typedef-decl name='cuckoo_write_fn' type-id='40a3f6a3' id='fa6c6f25'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='uint32_t' type-id='f0981eec' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='f0981eeb' id='9c313c2d'/>
    <typedef-decl name='uint8_t' type-id='002ac4a6' id='b96825af'/>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='128' id='fa9986a5'>
      <subrange length='16' type-id='f0981eeb' id='848d0938'/>
    </array-type-def>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unnamed-enum-underlying-type-64' is-anonymous='yes' size-in-bits='64' alignment-in-bits='64' id='94b8df49'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eec'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <pointer-type-def type-id='c894953d' size-in-bits='64' id='d8e6b335'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <qualified-type-def type-id='d307eb46' const='yes' id='2f40bf77'/>
    <pointer-type-def type-id='2f40bf77' size-in-bits='64' id='bfed3f67'/>
    <qualified-type-def type-id='fe748c34' const='yes' id='c7243ec3'/>
    <pointer-type-def type-id='c7243ec3' size-in-bits='64' id='670f08cb'/>
    <qualified-type-def type-id='670f08cb' const='yes' id='d9690c80'/>
    <pointer-type-def type-id='d9690c80' size-in-bits='64' id='ea5eef9e'/>
    <qualified-type-def type-id='76487131' const='yes' id='45a9c4b8'/>
    <pointer-type-def type-id='45a9c4b8' size-in-bits='64' id='3c4071d6'/>
    <qualified-type-def type-id='20b1b754' const='yes' id='4f0042c9'/>
    <pointer-type-def type-id='4f0042c9' size-in-bits='64' id='40694b59'/>
    <qualified-type-def type-id='9c313c2d' const='yes' id='c3b7ba7d'/>
    <pointer-type-def type-id='c3b7ba7d' size-in-bits='64' id='713a56f5'/>
    <pointer-type-def type-id='fe748c34' size-in-bits='64' id='ff7b7362'/>
    <pointer-type-def type-id='ff7b7362' size-in-bits='64' id='77567a58'/>
    <pointer-type-def type-id='239cb419' size-in-bits='64' id='05661221'/>
    <pointer-type-def type-id='ca4f66ef' size-in-bits='64' id='40a3f6a3'/>
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427'/>
    <pointer-type-def type-id='8f92235e' size-in-bits='64' id='90421557'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <class-decl name='cuckoo_filter' is-struct='yes' visibility='default' is-declaration-only='yes' id='fe748c34'/>
    <type-decl name='void' id='48b5725f'/>
    <function-decl name='value_of_CUCKOO_VERSION_MAJOR' mangled-name='value_of_CUCKOO_VERSION_MAJOR' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_VERSION_MAJOR'>
      <return type-id='6b8984bc'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_SEMI_SORTED' mangled-name='value_of_CUCKOO_SEMI_SORTED' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_SEMI_SORTED'>
      <return type-id='894d2eb0'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_THREAD_SAFE' mangled-name='value_of_CUCKOO_THREAD_SAFE' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_THREAD_SAFE'>
      <return type-id='166f3c92'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_SKIP_VERIFY' mangled-name='value_of_CUCKOO_SKIP_VERIFY' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_SKIP_VERIFY'>
      <return type-id='d3f42077'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_IS_READ_ONLY' mangled-name='value_of_CUCKOO_IS_READ_ONLY' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_IS_READ_ONLY'>
      <return type-id='455c446e'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_MANUAL_CLOCK' mangled-name='value_of_CUCKOO_MANUAL_CLOCK' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_MANUAL_CLOCK'>
      <return type-id='11d0c3fd'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_MERGE_UNION' mangled-name='value_of_CUCKOO_MERGE_UNION' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_MERGE_UNION'>
      <return type-id='334dc15a'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_IF_ABSENT' mangled-name='value_of_CUCKOO_IF_ABSENT' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_IF_ABSENT'>
      <return type-id='e5c652bb'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_KEYED_HASH' mangled-name='value_of_CUCKOO_KEYED_HASH' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_KEYED_HASH'>
      <return type-id='1a20d6bd'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_ALLOW_UNSAFE_REMOVAL' mangled-name='value_of_CUCKOO_ALLOW_UNSAFE_REMOVAL' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_ALLOW_UNSAFE_REMOVAL'>
      <return type-id='16970dc9'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_IS_REMOVAL_UNSAFE' mangled-name='value_of_CUCKOO_IS_REMOVAL_UNSAFE' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_IS_REMOVAL_UNSAFE'>
      <return type-id='2e90e934'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_SYSTEM_CLOCK' mangled-name='value_of_CUCKOO_SYSTEM_CLOCK' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_SYSTEM_CLOCK'>
      <return type-id='fc9ba82e'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_UNLIMITED' mangled-name='value_of_CUCKOO_UNLIMITED' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_UNLIMITED'>
      <return type-id='74e10bb5'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_KEY_FORMAT_UNKNOWN' mangled-name='value_of_CUCKOO_KEY_FORMAT_UNKNOWN' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_KEY_FORMAT_UNKNOWN'>
      <return type-id='5b672454'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_KEY_FORMAT_BYTES' mangled-name='value_of_CUCKOO_KEY_FORMAT_BYTES' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_KEY_FORMAT_BYTES'>
      <return type-id='74073e95'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_KEY_FORMAT_INTEGER' mangled-name='value_of_CUCKOO_KEY_FORMAT_INTEGER' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_KEY_FORMAT_INTEGER'>
      <return type-id='2819a728'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_KEY_FORMAT_HEX' mangled-name='value_of_CUCKOO_KEY_FORMAT_HEX' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_KEY_FORMAT_HEX'>
      <return type-id='18539157'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_KEY_FORMAT_COMPOSITE' mangled-name='value_of_CUCKOO_KEY_FORMAT_COMPOSITE' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_KEY_FORMAT_COMPOSITE'>
      <return type-id='615a9885'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_LAYOUT_KEYS' mangled-name='value_of_CUCKOO_LAYOUT_KEYS' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_LAYOUT_KEYS'>
      <return type-id='304dfc45'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_LAYOUT_FIXED_WIDTH' mangled-name='value_of_CUCKOO_LAYOUT_FIXED_WIDTH' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_LAYOUT_FIXED_WIDTH'>
      <return type-id='d617df06'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_LAYOUT_OFFSETS_32' mangled-name='value_of_CUCKOO_LAYOUT_OFFSETS_32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_LAYOUT_OFFSETS_32'>
      <return type-id='5926f4a5'/>
    </function-decl>
    <function-decl name='value_of_CUCKOO_LAYOUT_OFFSETS_64' mangled-name='value_of_CUCKOO_LAYOUT_OFFSETS_64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='value_of_CUCKOO_LAYOUT_OFFSETS_64'>
      <return type-id='551a2266'/>
    </function-decl>
    <function-decl name='cuckoo_new' mangled-name='cuckoo_new' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_new'>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='77567a58'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_new_with_options' mangled-name='cuckoo_new_with_options' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_new_with_options'>
      <parameter type-id='40694b59'/>
      <parameter type-id='77567a58'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_from_keys' mangled-name='cuckoo_from_keys' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_from_keys'>
      <parameter type-id='40694b59'/>
      <parameter type-id='3c4071d6'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='77567a58'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_from_batch' mangled-name='cuckoo_from_batch' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_from_batch'>
      <parameter type-id='40694b59'/>
      <parameter type-id='bfed3f67'/>
      <parameter type-id='77567a58'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_clone' mangled-name='cuckoo_clone' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_clone'>
      <parameter type-id='670f08cb'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='77567a58'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_new_like' mangled-name='cuckoo_new_like' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_new_like'>
      <parameter type-id='670f08cb'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='77567a58'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_clear' mangled-name='cuckoo_clear' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_clear'>
      <parameter type-id='ff7b7362'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_free' mangled-name='cuckoo_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_free'>
      <parameter type-id='ff7b7362'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='cuckoo_add' mangled-name='cuckoo_add' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_add'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_add_if_absent' mangled-name='cuckoo_add_if_absent' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_add_if_absent'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_contains' mangled-name='cuckoo_contains' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_contains'>
      <parameter type-id='670f08cb'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='cuckoo_count' mangled-name='cuckoo_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_count'>
      <parameter type-id='670f08cb'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='8f92235e'/>
    </function-decl>
    <function-decl name='cuckoo_remove' mangled-name='cuckoo_remove' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_remove'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_add_u64' mangled-name='cuckoo_add_u64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_add_u64'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_add_if_absent_u64' mangled-name='cuckoo_add_if_absent_u64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_add_if_absent_u64'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_contains_u64' mangled-name='cuckoo_contains_u64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_contains_u64'>
      <parameter type-id='670f08cb'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='cuckoo_remove_u64' mangled-name='cuckoo_remove_u64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_remove_u64'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_add_many' mangled-name='cuckoo_add_many' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_add_many'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='3c4071d6'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_add_many_if_absent' mangled-name='cuckoo_add_many_if_absent' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_add_many_if_absent'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='3c4071d6'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_contains_many' mangled-name='cuckoo_contains_many' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_contains_many'>
      <parameter type-id='670f08cb'/>
      <parameter type-id='3c4071d6'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_remove_many' mangled-name='cuckoo_remove_many' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_remove_many'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='3c4071d6'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_add_many_u64' mangled-name='cuckoo_add_many_u64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_add_many_u64'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='713a56f5'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_contains_many_u64' mangled-name='cuckoo_contains_many_u64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_contains_many_u64'>
      <parameter type-id='670f08cb'/>
      <parameter type-id='713a56f5'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_remove_many_u64' mangled-name='cuckoo_remove_many_u64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_remove_many_u64'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='713a56f5'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_add_batch' mangled-name='cuckoo_add_batch' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_add_batch'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='bfed3f67'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_contains_batch' mangled-name='cuckoo_contains_batch' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_contains_batch'>
      <parameter type-id='670f08cb'/>
      <parameter type-id='bfed3f67'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_count_batch' mangled-name='cuckoo_count_batch' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_count_batch'>
      <parameter type-id='670f08cb'/>
      <parameter type-id='bfed3f67'/>
      <parameter type-id='90421557'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_remove_batch' mangled-name='cuckoo_remove_batch' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_remove_batch'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='bfed3f67'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_add_with_ttl' mangled-name='cuckoo_add_with_ttl' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_add_with_ttl'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_add_if_absent_with_ttl' mangled-name='cuckoo_add_if_absent_with_ttl' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_add_if_absent_with_ttl'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_add_with_ttl_u64' mangled-name='cuckoo_add_with_ttl_u64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_add_with_ttl_u64'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_add_if_absent_with_ttl_u64' mangled-name='cuckoo_add_if_absent_with_ttl_u64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_add_if_absent_with_ttl_u64'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_set_time' mangled-name='cuckoo_set_time' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_set_time'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_sweep_expired' mangled-name='cuckoo_sweep_expired' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_sweep_expired'>
      <parameter type-id='ff7b7362'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_len' mangled-name='cuckoo_len' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_len'>
      <parameter type-id='670f08cb'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <function-decl name='cuckoo_get_stats' mangled-name='cuckoo_get_stats' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_get_stats'>
      <parameter type-id='670f08cb'/>
      <parameter type-id='05661221'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_equals' mangled-name='cuckoo_equals' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_equals'>
      <parameter type-id='670f08cb'/>
      <parameter type-id='670f08cb'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='cuckoo_merge' mangled-name='cuckoo_merge' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_merge'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='670f08cb'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_merge_many' mangled-name='cuckoo_merge_many' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_merge_many'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='ea5eef9e'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_shrink_to_fit' mangled-name='cuckoo_shrink_to_fit' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_shrink_to_fit'>
      <parameter type-id='ff7b7362'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_set_user_data' mangled-name='cuckoo_set_user_data' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_set_user_data'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_set_key_format' mangled-name='cuckoo_set_key_format' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_set_key_format'>
      <parameter type-id='ff7b7362'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_serialized_size' mangled-name='cuckoo_serialized_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_serialized_size'>
      <parameter type-id='670f08cb'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='cuckoo_serialize' mangled-name='cuckoo_serialize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_serialize'>
      <parameter type-id='670f08cb'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='78c01427'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_deserialize' mangled-name='cuckoo_deserialize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_deserialize'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='77567a58'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_write' mangled-name='cuckoo_write' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_write'>
      <parameter type-id='670f08cb'/>
      <parameter type-id='fa6c6f25'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_read' mangled-name='cuckoo_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_read'>
      <parameter type-id='aa89060e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='77567a58'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_save' mangled-name='cuckoo_save' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_save'>
      <parameter type-id='670f08cb'/>
      <parameter type-id='80f4b756'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_load' mangled-name='cuckoo_load' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_load'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='77567a58'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_map' mangled-name='cuckoo_map' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_map'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='77567a58'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_view' mangled-name='cuckoo_view' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_view'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='77567a58'/>
      <return type-id='b1a328a7'/>
    </function-decl>
    <function-decl name='cuckoo_status_message' mangled-name='cuckoo_status_message' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_status_message'>
      <parameter type-id='b1a328a7'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='cuckoo_last_error' mangled-name='cuckoo_last_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_last_error'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='cuckoo_version' mangled-name='cuckoo_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cuckoo_version'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-type size-in-bits='64' id='ca4f66ef'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-type>
  </abi-instr>
</abi-corpus>
