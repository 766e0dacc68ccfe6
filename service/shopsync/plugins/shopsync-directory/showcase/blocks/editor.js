/* The two blocks in the editor. The server renders them; this gives them their settings. It is loaded as it is, with no build. */
( function ( wp, taxonomies ) {
	const { InspectorControls, useBlockProps } = wp.blockEditor;
	const { CheckboxControl, ComboboxControl, Disabled, PanelBody, Placeholder, RangeControl, SelectControl, ToggleControl } = wp.components;
	const { createElement: el, useState } = wp.element;
	const { decodeEntities } = wp.htmlEntities;
	const { __ } = wp.i18n;

	/* The block as the server renders it, with its panels in the sidebar. */
	function Preview( { name, attributes, whenEmpty, children } ) {
		// The wrapper here has the alignment already.
		const rendered = el( wp.serverSideRender, { block: name, attributes: { ...attributes, align: '' }, EmptyResponsePlaceholder: whenEmpty } );
		return el( 'div', useBlockProps(), el( InspectorControls, null, children ), el( Disabled, null, rendered ) );
	}

	function TermChoice( { taxonomy, value, onChange } ) {
		const terms = wp.data.useSelect( ( select ) => select( 'core' ).getEntityRecords( 'taxonomy', taxonomy, { per_page: -1 } ), [ taxonomy ] );
		const options = ( terms || [] ).map( ( term ) => ( { value: term.slug, label: decodeEntities( term.name ) } ) );
		const all = { value: '', label: __( 'All', 'shopsync-directory' ) };
		return el( SelectControl, { label: taxonomies[ taxonomy ], value, onChange, options: [ all, ...options ] } );
	}

	function EditDirectory( { name, attributes, setAttributes } ) {
		const { perPage, search, hiddenFilters, within } = attributes;
		const filterBox = ( taxonomy ) => el( CheckboxControl, {
			label: taxonomies[ taxonomy ],
			checked: ! hiddenFilters.includes( taxonomy ),
			onChange: ( isShown ) => setAttributes( {
				hiddenFilters: isShown ? hiddenFilters.filter( ( one ) => one !== taxonomy ) : [ ...hiddenFilters, taxonomy ],
			} ),
		} );
		const limit = ( taxonomy ) => el( TermChoice, {
			taxonomy,
			value: within[ taxonomy ] || '',
			onChange: ( slug ) => setAttributes( { within: { ...within, [ taxonomy ]: slug } } ),
		} );
		return el(
			Preview,
			{ name, attributes },
			el(
				PanelBody,
				{ title: __( 'Results', 'shopsync-directory' ) },
				el( RangeControl, { label: __( 'Profiles on a page', 'shopsync-directory' ), min: 1, max: 100, value: perPage, onChange: ( size ) => setAttributes( { perPage: size || 12 } ) } ),
				el( ToggleControl, { label: __( 'Search box', 'shopsync-directory' ), checked: search, onChange: ( isOn ) => setAttributes( { search: isOn } ) } )
			),
			el( PanelBody, { title: __( 'Filters', 'shopsync-directory' ) }, ...Object.keys( taxonomies ).map( filterBox ) ),
			el( PanelBody, { title: __( 'List only', 'shopsync-directory' ), initialOpen: false }, ...Object.keys( taxonomies ).map( limit ) )
		);
	}

	function ProfileChoice( { value, onChange } ) {
		const [ search, setSearch ] = useState( '' );
		const profiles = wp.data.useSelect( ( select ) => {
			const find = ( query ) => select( 'core' ).getEntityRecords( 'postType', 'practitioner', { context: 'view', ...query } ) || [];
			return [ ...( value ? find( { include: [ value ] } ) : [] ), ...find( { search, exclude: [ value ], per_page: 20 } ) ];
		}, [ search, value ] );
		return el( ComboboxControl, {
			label: __( 'Profile', 'shopsync-directory' ),
			value: value ? String( value ) : null,
			options: profiles.map( ( profile ) => ( { value: String( profile.id ), label: decodeEntities( profile.title.rendered ) } ) ),
			onFilterValueChange: setSearch,
			onChange: ( id ) => onChange( Number( id ) || 0 ),
		} );
	}

	const NoProfile = () => el( Placeholder, {
		label: __( 'Directory profile', 'shopsync-directory' ),
		instructions: __( 'Choose a published profile in the block\'s settings. With none chosen, a profile\'s template shows that profile here.', 'shopsync-directory' ),
	} );

	function EditProfile( { name, attributes, setAttributes } ) {
		const levels = [ 1, 2, 3, 4, 5, 6 ].map( ( level ) => ( { value: level, label: `H${ level }` } ) );
		return el(
			Preview,
			{ name, attributes, whenEmpty: NoProfile },
			el(
				PanelBody,
				null,
				el( ProfileChoice, { value: attributes.profileId, onChange: ( profileId ) => setAttributes( { profileId } ) } )
			),
			el(
				PanelBody,
				null,
				el( SelectControl, {
					label: __( 'Heading for the name', 'shopsync-directory' ),
					value: attributes.heading,
					options: [ ...levels, { value: 0, label: __( 'No name', 'shopsync-directory' ) } ],
					onChange: ( level ) => setAttributes( { heading: Number( level ) } ),
				} )
			)
		);
	}

	wp.blocks.registerBlockType( 'shopsync/directory', { edit: EditDirectory } );
	wp.blocks.registerBlockType( 'shopsync/profile', { edit: EditProfile } );
} )( window.wp, window.shopsyncTaxonomies || {} );
