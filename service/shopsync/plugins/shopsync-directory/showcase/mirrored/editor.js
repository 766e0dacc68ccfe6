/* Greys out the shop's fields in the editor of a mirrored post, so that nobody edits them in vain. The server does the guarding. */
document.addEventListener( 'DOMContentLoaded', () => {
	const { notice, open, inputs, taxonomies } = window.shopsyncMirrored;

	if ( document.body.classList.contains( 'block-editor-page' ) ) {
		window.wp.data.dispatch( 'core/notices' ).createInfoNotice( notice, { isDismissible: false, __unstableHTML: true } );
		return;
	}

	const boxes = {
		name: '#titlewrap',
		slug: '#edit-slug-buttons, #slugdiv',
		description: '#postdivrich',
		short_description: '#postexcerpt',
		images: '#postimagediv, #woocommerce-product-images',
		menu_order: '#pageparentdiv, .woocommerce_variation .sort',
		...Object.fromEntries( taxonomies.map( ( name ) => [ `taxonomy:${ name }`, `[id="${ name }div"], [id="tagsdiv-${ name }"]` ] ) ),
	};
	const closed = [
		'.misc-pub-post-status, #visibility, .curtime, #commentstatusdiv, .type_box, #product_attributes',
		'.woocommerce_variation h3 select, .remove_variation, .add_variation_manually, .generate_variations, .variations-defaults',
		...( open.includes( 'featured' ) || open.includes( 'catalog_visibility' ) ? [] : [ '#catalog-visibility' ] ),
		...Object.keys( boxes ).filter( ( name ) => ! open.includes( name ) ).map( ( name ) => boxes[ name ] ),
	].join( ', ' );
	const rows = '.form-field, .form-row:not(.options), .form-row.options label';

	/* An inert field is still sent with the form. A disabled one is not, which WooCommerce would take for an empty one. */
	function close( element ) {
		element.inert = true;
		element.style.opacity = 0.55;
	}

	function closeAll() {
		document.querySelectorAll( closed ).forEach( close );
		for ( const row of document.querySelectorAll( `#woocommerce-product-data :is(${ rows })` ) ) {
			// A list of files may be empty, and then has only its class to tell it by.
			const names = [ row.className, ...[ ...row.querySelectorAll( '[name]' ) ].map( ( input ) => input.name ) ].join( ' ' );
			const holdsRows = row.querySelector( rows );
			if ( ! holdsRows && ! inputs.some( ( part ) => names.includes( part ) ) ) {
				close( row );
			}
		}
	}

	closeAll();
	const variations = document.querySelector( '#variable_product_options' );
	if ( variations ) {
		new MutationObserver( closeAll ).observe( variations, { childList: true, subtree: true } );
	}
} );
