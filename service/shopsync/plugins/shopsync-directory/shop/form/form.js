// PHP drops the whole form when a file is far too large, so the browser checks the size first.
document.getElementById( 'directory-photo' ).addEventListener( 'change', ( { target } ) => {
	const isTooLarge = target.files.length && target.files[ 0 ].size > Number( target.dataset.largest );
	target.setCustomValidity( isTooLarge ? target.dataset.tooLarge : '' );
	target.reportValidity();
} );
