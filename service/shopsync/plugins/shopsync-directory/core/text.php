<?php
/** Turns plain text into HTML that shows exactly that text, and back. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** Unlike esc_html(), it leaves no entity as it is, and no shortcode, which a block theme would run. */
function text_to_html( string $text ): string {
	return disarm( htmlspecialchars( $text, ENT_COMPAT | ENT_SUBSTITUTE, 'UTF-8' ) );
}

/** Makes text of shortcodes, and of an address on a line of its own, which WordPress would embed. */
function disarm( string $html ): string {
	return preg_replace( '~^([ \t]*https?):(?=//\S+\s*$)~im', '$1&#058;', without_shortcodes( $html ) );
}

/** WordPress runs shortcodes over what a block has rendered, even inside attributes. */
function without_shortcodes( string $html ): string {
	return strtr( $html, array( '[' => '&#091;', ']' => '&#093;' ) );
}

function text_to_paragraphs( string $text ): string {
	return trim( wpautop( text_to_html( $text ) ) );
}

function html_to_text( string $html ): string {
	$lines = preg_replace( array( '~<br\s*/?>\n?~i', '~</(p|div|h[1-6]|blockquote)>~i', '~</li>\n?~i' ), array( "\n", "\n\n", "\n" ), $html );
	$text  = preg_replace( '/\n{3,}/', "\n\n", wp_strip_all_tags( $lines ) );
	return html_entity_decode( $text, ENT_QUOTES | ENT_HTML5, 'UTF-8' );
}
