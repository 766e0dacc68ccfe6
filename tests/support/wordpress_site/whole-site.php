<?php
// The router of `php -S` for a site with wp-admin. ABSPATH is a folder of links to Debian's files, with its own wp-config.php.
foreach ( json_decode( getenv( 'CONSTANTS' ), true ) as $name => $value ) {
	define( $name, $value );
}
return false;
