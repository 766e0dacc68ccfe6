<?php
/** Turns plain text into HTML that shows exactly that text, and back. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** Unlike esc_html(), it also disarms shortcodes, which a block theme runs over the whole page, and a lone address, which WordPress would embed. */
function text_to_html( string $text ): string {
	$html = strtr( htmlspecialchars( $text, ENT_COMPAT | ENT_SUBSTITUTE, 'UTF-8' ), array( '[' => '&#091;', ']' => '&#093;' ) );
	return preg_replace( '~^([ \t]*https?):(?=//\S+\s*$)~im', '$1&#058;', $html );
}

function text_to_paragraphs( string $text ): string {
	return trim( wpautop( text_to_html( $text ) ) );
}

function html_to_text( string $html ): string {
	$lines = preg_replace( array( '~<br\s*/?>\n?~i', '~</(p|div|h[1-6]|blockquote)>~i', '~</li>\n?~i' ), array( "\n", "\n\n", "\n" ), $html );
	$text  = preg_replace( '/\n{3,}/', "\n\n", wp_strip_all_tags( $lines ) );
	return html_entity_decode( $text, ENT_QUOTES | ENT_HTML5, 'UTF-8' );
}
